//! Digests of values that may be secret. A store goes into shared caches, so each guess at such a value must be dear.

use argon2::Argon2;
use difa_model::Checksum;
use std::collections::BTreeMap;
use std::sync::Mutex;
use xxhash_rust::xxh3::xxh3_64;

type Request = (u64, String, Vec<u8>);

static KNOWN: Mutex<BTreeMap<Request, Checksum>> = Mutex::new(BTreeMap::new());

/// Argon2id with its recommended costs, which are 19 MiB and two passes. `name` is that of the property or the file.
pub fn slow_digest(salt: u64, name: &str, value: &[u8]) -> Checksum {
    // There is nothing to find out about these.
    if [&b""[..], b"true", b"false"].contains(&value) {
        return xxh3_64(value);
    }
    let mut known = KNOWN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    *known.entry((salt, name.to_owned(), value.to_owned())).or_insert_with(|| {
        let (salt, mut digest) = ([salt, xxh3_64(name.as_bytes())].map(u64::to_le_bytes), [0; 8]);
        Argon2::default().hash_password_into(value, salt.as_flattened(), &mut digest).expect("the sizes are allowed");
        Checksum::from_le_bytes(digest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_depends_on_the_salt_the_name_and_the_value() {
        let digests = [(1, "pin", "482913"), (2, "pin", "482913"), (1, "puk", "482913"), (1, "pin", "482914")]
            .map(|(salt, name, value)| slow_digest(salt, name, value.as_bytes()));
        assert_eq!(std::collections::BTreeSet::from(digests).len(), 4);
        assert!(!digests.contains(&xxh3_64(b"482913")));
    }
}
