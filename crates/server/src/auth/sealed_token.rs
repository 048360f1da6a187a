//! Encrypts a person's GitHub token with a key that comes from their cookie, so that the database alone cannot give it.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::hmac;

use crate::Secret;

/// The nonce, followed by the encrypted token.
pub(super) fn seal(cookie: &str, token: &Secret) -> Result<Vec<u8>, Unspecified> {
    let mut sealed = token.expose().as_bytes().to_vec();
    let nonce = key(cookie)?.seal_in_place_append_tag(Aad::empty(), &mut sealed)?;
    Ok([nonce.as_ref().as_slice(), &sealed].concat())
}

/// `None` if it was not sealed for this cookie.
pub(super) fn open(cookie: &str, sealed: &[u8]) -> Option<Secret> {
    let (nonce, rest) = sealed.split_first_chunk::<NONCE_LEN>()?;
    let mut rest = rest.to_vec();
    let token = key(cookie).ok()?.open_in_place(Nonce::from(nonce), Aad::empty(), &mut rest).ok()?;
    String::from_utf8(token.to_vec()).ok().map(Secret::new)
}

/// A cookie holds 256 random bits, so it needs no stretching. The stored hash of it does not lead to this key.
fn key(cookie: &str) -> Result<RandomizedNonceKey, Unspecified> {
    let derived = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, cookie.as_bytes()), b"GitHub token");
    RandomizedNonceKey::new(&AES_256_GCM, derived.as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_cookie_opens_a_whole_token() {
        let sealed = seal("cookie", &Secret::new("ghu_token".to_owned())).unwrap();
        assert_eq!(open("cookie", &sealed).unwrap().expose(), "ghu_token");
        assert!(open("another", &sealed).is_none());
        assert!((0..sealed.len()).all(|length| open("cookie", &sealed[..length]).is_none()));
    }
}
