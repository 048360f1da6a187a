//! One RSA key for all of a test run's fakes: the App's, and that of Actions' tokens.

use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde_json::Value;

const ID: &str = "key-1";

pub(super) static PEM: LazyLock<String> = LazyLock::new(|| {
    let der = KeyPair::generate(KeySize::Rsa2048).unwrap().as_der().unwrap();
    pem::encode(&pem::Pem::new("PRIVATE KEY", der.as_ref()))
});

fn private() -> EncodingKey {
    EncodingKey::from_rsa_pem(PEM.as_bytes()).unwrap()
}

pub(super) fn public() -> Jwk {
    let mut key = Jwk::from_encoding_key(&private(), Algorithm::RS256).unwrap();
    key.common.key_id = Some(ID.to_owned());
    key
}

pub(super) fn sign(claims: &Value) -> String {
    jsonwebtoken::encode(&Header { kid: Some(ID.to_owned()), ..Header::new(Algorithm::RS256) }, claims, &private())
        .unwrap()
}

pub(super) fn claims(token: &str) -> Option<Value> {
    let key = DecodingKey::from_jwk(&public()).unwrap();
    Some(jsonwebtoken::decode(token, &key, &Validation::new(Algorithm::RS256)).ok()?.claims)
}
