//! `X-Hub-Signature-256`: an HMAC of the body's raw bytes.

use hmac::{Hmac, Mac};
use sha2::Sha256;

pub const HEADER: &str = "x-hub-signature-256";

/// The header's value for `body`.
pub fn sign(secret: &str, body: &[u8]) -> String {
    format!("sha256={}", mac(secret, body).map(|mac| hex::encode(mac.finalize().into_bytes())).unwrap_or_default())
}

/// Compares in constant time.
pub fn is_valid(secret: &str, body: &[u8], header: &[u8]) -> bool {
    let claimed = header.strip_prefix(b"sha256=").and_then(|digits| hex::decode(digits).ok());
    claimed.zip(mac(secret, body)).is_some_and(|(claimed, mac)| mac.verify_slice(&claimed).is_ok())
}

fn mac(secret: &str, body: &[u8]) -> Option<Hmac<Sha256>> {
    Some(Hmac::new_from_slice(secret.as_bytes()).ok()?.chain_update(body))
}
