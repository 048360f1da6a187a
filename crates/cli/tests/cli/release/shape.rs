//! What a JSON schema allows, and whether all of one shape is allowed by another.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{fields, items};
use crate::text;

/// Any one of its forms.
#[derive(Clone, Default)]
pub struct Shape(Vec<Form>);

#[derive(Clone, Default)]
struct Form {
    /// JSON Schema's `type`. `None` allows anything.
    kind: Option<String>,
    /// Set for one value of an enum.
    word: Option<String>,
    fields: BTreeMap<String, Shape>,
    required: BTreeSet<String>,
    /// A reader refuses any other field, as with `deny_unknown_fields`.
    is_closed: bool,
    /// Of an array's items, or of a map's values.
    elements: Option<Shape>,
}

impl Shape {
    /// `document` is what its references point into.
    pub fn of_schema(schema: &Value, document: &Value) -> Self {
        let of = |schema: &Value| Self::of_schema(schema, document);
        let alternatives: Vec<&Value> = items(&schema["oneOf"]).chain(items(&schema["anyOf"])).collect();
        let mut forms = match schema["$ref"].as_str() {
            Some(reference) => of(document.pointer(&reference[1..]).unwrap()).0,
            None if alternatives.is_empty() => Form::all_of_type(schema),
            None => alternatives.into_iter().flat_map(|alternative| of(alternative).0).collect(),
        };
        let by_pattern = fields(&schema["patternProperties"]).map(|(_, values)| values);
        let elements = by_pattern.chain([&schema["items"], &schema["additionalProperties"]]).find(|it| it.is_object());
        for form in &mut forms {
            form.fields.extend(fields(&schema["properties"]).map(|(name, field)| (name.clone(), of(field))));
            form.required.extend(items(&schema["required"]).map(|name| text(name).to_owned()));
            form.is_closed |= schema["additionalProperties"] == false && elements.is_none();
            form.elements = elements.map(of).or(form.elements.take());
        }
        Self(forms)
    }

    pub fn of_value(value: &Value) -> Self {
        let kind = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        };
        Self(vec![Form {
            kind: Some(kind.to_owned()),
            word: value.as_str().map(str::to_owned),
            fields: fields(value).map(|(name, field)| (name.clone(), Self::of_value(field))).collect(),
            required: fields(value).map(|(name, _)| name.clone()).collect(),
            is_closed: false,
            elements: Some(Self(items(value).flat_map(|item| Self::of_value(item).0).collect())),
        }])
    }

    /// What `reader` would refuse of it.
    pub fn refusals(&self, reader: &Self, place: &str) -> Vec<String> {
        let of_form = |form: &Form| {
            let candidates = reader.0.iter().filter(|candidate| candidate.takes_kind_of(form));
            let fewest = candidates.map(|candidate| form.refusals(candidate, place)).min_by_key(Vec::len);
            let what = form.word.as_deref().or(form.kind.as_deref()).unwrap_or("anything");
            fewest.unwrap_or_else(|| vec![format!("{place} can be {what:?}, which its reader refuses")])
        };
        self.0.iter().flat_map(of_form).collect()
    }

    /// The place of each field, and each value of an enum.
    pub fn names(&self, place: &str) -> BTreeSet<String> {
        let mut names = BTreeSet::from([place.to_owned()]);
        for form in &self.0 {
            names.extend(form.word.iter().map(|word| format!("{place} = {word}")));
            names.extend(form.fields.iter().flat_map(|(name, field)| field.names(&format!("{place}.{name}"))));
            names.extend(form.elements.iter().flat_map(|elements| elements.names(&format!("{place}[]"))));
        }
        names
    }
}

impl Form {
    fn all_of_type(schema: &Value) -> Vec<Self> {
        let form = |kind: &str, word: Option<&str>| Self {
            kind: Some(kind.to_owned()),
            word: word.map(str::to_owned),
            ..Self::default()
        };
        let words: Vec<&str> = items(&schema["enum"]).chain([&schema["const"]]).filter_map(Value::as_str).collect();
        let kinds = items(&schema["type"]).chain([&schema["type"]]).filter_map(Value::as_str);
        let of_kind = |kind: &str| match kind {
            "string" if !words.is_empty() => words.iter().map(|word| form(kind, Some(word))).collect(),
            _ => vec![form(kind, None)],
        };
        if schema["type"].is_null() { vec![Self::default()] } else { kinds.flat_map(of_kind).collect() }
    }

    fn takes_kind_of(&self, given: &Self) -> bool {
        let kinds = (self.kind.as_deref(), given.kind.as_deref());
        let takes_type = kinds.0 == kinds.1 || matches!(kinds, (None, _) | (Some("number"), Some("integer")));
        takes_type && (self.word.is_none() || self.word == given.word)
    }

    fn refusals(&self, reader: &Self, place: &str) -> Vec<String> {
        if self.kind.as_deref() == Some("null") {
            return Vec::new();
        }
        let lacking = reader.required.difference(&self.required);
        let mut refusals: Vec<String> =
            lacking.map(|name| format!("{place}.{name} can be left out, and its reader needs it")).collect();
        for (name, field) in &self.fields {
            match reader.fields.get(name).or(reader.elements.as_ref()) {
                Some(read) => refusals.extend(field.refusals(read, &format!("{place}.{name}"))),
                None if reader.is_closed => refusals.push(format!("{place}.{name} is unknown to a strict reader")),
                None => {}
            }
        }
        if let Some((elements, read)) = self.elements.as_ref().zip(reader.elements.as_ref()) {
            refusals.extend(elements.refusals(read, &format!("{place}[]")));
        }
        refusals
    }
}
