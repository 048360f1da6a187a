//! A route with its description. The router and the OpenAPI document are both made from a list of these.

use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, MethodRouter, on};
use lazy_regex::regex;
use photofinish_core::api::ErrorBody;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::limits;
use crate::App;

pub(crate) const API: &str = "/api/v1";

type Describe = fn(&mut SchemaGenerator) -> Schema;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Served only under [`API`].
    #[default]
    Api,
    /// Served under [`API`], and also as a page or a form.
    Both,
    /// Served only at its own path, with no prefix.
    Root,
}

#[derive(Default)]
pub(crate) struct Route {
    pub path: String,
    pub reach: Reach,
    handler: MethodRouter<App>,
    most_bytes: usize,
    method: &'static str,
    summary: &'static str,
    token: Option<&'static str>,
    query: Option<Describe>,
    body: Option<Describe>,
    answer: Option<Describe>,
    other_media: &'static [&'static str],
}

macro_rules! constructors {
    ($($name:ident $filter:ident),*) => {$(
        pub(crate) fn $name<T: 'static>(path: impl ToString, handler: impl Handler<T, App>, summary: &'static str) -> Route {
            Route::new(stringify!($name), path.to_string(), on(MethodFilter::$filter, handler), summary)
        }
    )*};
}
constructors!(get GET, post POST, delete DELETE);

impl Route {
    fn new(method: &'static str, path: String, handler: MethodRouter<App>, summary: &'static str) -> Self {
        Self { path, handler, most_bytes: limits::USUAL_BYTES, method, summary, ..Self::default() }
    }

    pub fn and_page(self) -> Self {
        Self { reach: Reach::Both, ..self }
    }

    pub fn at_root(self) -> Self {
        Self { reach: Reach::Root, ..self }
    }

    /// Names the token in the OpenAPI document. The handler's extractors are what enforce it.
    pub fn token(self, kind: &'static str) -> Self {
        Self { token: Some(kind), ..self }
    }

    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    pub fn gives<T: JsonSchema>(self) -> Self {
        Self { answer: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    pub fn gives_text(self, media: &'static [&'static str]) -> Self {
        Self { other_media: media, ..self }
    }

    pub fn limit(self, bytes: usize) -> Self {
        Self { most_bytes: bytes, ..self }
    }

    pub fn service(&self) -> MethodRouter<App> {
        let limits = (from_fn_with_state(self.most_bytes, limits::limit_body), DefaultBodyLimit::max(self.most_bytes));
        self.handler.clone().layer(limits)
    }

    fn operation(&self, path: &str, schemas: &mut SchemaGenerator) -> Value {
        let in_path = regex!(r"\{(\w+)\}").captures_iter(path).map(|found| {
            let kind = if ["id", "number"].contains(&&found[1]) { "integer" } else { "string" };
            json!({"name": &found[1], "in": "path", "required": true, "schema": {"type": kind}})
        });
        let query = self.query.map(|describe| describe(schemas).to_value()).unwrap_or_default();
        let in_query = query["properties"].as_object().into_iter().flatten().map(|(name, schema)| {
            let required = query["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            json!({"name": name, "in": "query", "required": required, "schema": schema})
        });
        let mut content = json!({});
        if let Some(describe) = self.answer {
            content["application/json"] = json!({"schema": describe(schemas)});
        }
        for media in self.other_media {
            content[media] = json!({"schema": {"type": "string"}});
        }
        let error = json!({"application/json": {"schema": schemas.subschema_for::<ErrorBody>()}});
        let mut operation = json!({
            "summary": self.summary,
            "parameters": in_path.chain(in_query).collect::<Value>(),
            "responses": {
                "2XX": {"description": "Success", "content": content},
                "default": {"description": "An error", "content": error},
            },
        });
        if let Some(describe) = self.body {
            operation["requestBody"] =
                json!({"required": true, "content": {"application/json": {"schema": describe(schemas)}}});
        }
        if let Some(kind) = self.token {
            operation["security"] = json!([{kind: []}]);
        }
        operation
    }
}

pub(crate) fn openapi(routes: &[Route], public_url: &str) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let (mut schemas, mut paths) = (settings.into_generator(), json!({}));
    for route in routes {
        let path = format!("{}{}", if route.reach == Reach::Root { "" } else { API }, route.path.replace('*', ""));
        paths[&path][route.method] = route.operation(&path, &mut schemas);
    }
    let bearer = |description: &str| json!({"type": "http", "scheme": "bearer", "description": description});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Photofinish", "version": env!("CARGO_PKG_VERSION")},
        "servers": [{"url": public_url}],
        "security": [{}, {"admin": []}],
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": {
                "admin": bearer("The admin token. It works on every route, and shows private repositories"),
                "runner": bearer("A runner token"),
                "upload": bearer("An upload token of the repository, or the OIDC token of one of its jobs in GitHub Actions"),
            },
        },
    })
}
