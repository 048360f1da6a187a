<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ url }}</id>
  <title>Regressions in {{ repository }}</title>
  <updated>{{ Self::time(entries.first()) }}</updated>
  <author><name>Photofinish</name></author>
  <link rel="self" href="{{ url }}.atom"/>
  <link rel="alternate" type="text/html" href="{{ url }}"/>
  {%- for entry in entries %}
  <entry>
    <id>urn:uuid:{{ entry.notice.uuid }}</id>
    <title>{{ entry.title() }}</title>
    <updated>{{ Self::time(Some(entry)) }}</updated>
    <link rel="alternate" type="text/html" href="{{ entry.url() }}"/>
    <content type="text">{{ entry.plain() }}</content>
  </entry>
  {%- endfor %}
</feed>
