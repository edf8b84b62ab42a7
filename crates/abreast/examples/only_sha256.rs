//! Calls every function that takes an algorithm, and names only SHA-256.
//!
//! CI checks that the linker has then left the other hashes out of this program.

use abreast::Algorithm::Sha256;
use abreast::{Chain, Engine, Error, Hasher, Hmac, Merkle, Pool, Prefix, Xof};

fn main() -> Result<(), Error> {
    let text = std::env::args().nth(1).unwrap_or_default();
    let (one, mut out) = (&[&text], [0; 32]);

    let digest = abreast::hash(Sha256, &text);
    assert_eq!(abreast::hash(Engine::new(Sha256).without_timing(), &text), digest);
    assert_eq!(abreast::hash_many(Sha256, one), [digest]);
    assert_eq!(Prefix::new(Sha256, &text).hash_many(&[""]), [digest]);
    assert_eq!(Hasher::new(Sha256).finalize(), Pool::new(Sha256).stream().finalize());
    abreast::hash_many_into(Sha256, one, &mut out)?;
    abreast::hash_offsets_into(Sha256, text.as_bytes(), &[0, text.len()], &mut out)?;
    abreast::hash_fixed_into(Sha256, &digest, digest.len(), &mut out)?;

    assert_eq!(abreast::merkle_root(Sha256, &digest)?, digest);
    assert!(abreast::merkle_layers(Sha256, &digest)?.is_empty());
    assert_ne!(abreast::merkle_tree_hash(Sha256, one), digest);

    assert_eq!(Merkle::padded(Sha256).tree(&[digest])?.root(), digest);
    assert_eq!(abreast::hash_each(Sha256, one).count(), 1);
    assert_eq!(Hasher::restore(Sha256, &Hasher::new(Sha256).save()?)?.position(), 0);
    Chain::new(Sha256).hash_many_into(one, &[3], &mut out)?;

    let tag = abreast::hmac(Sha256, &text, "");
    assert!(Hmac::new(Sha256, &text).verify(tag));
    assert_eq!(abreast::hmac_many(Sha256, one, &[""])?, [tag]);
    assert_eq!(abreast::hmac_verify_many(Sha256, one, &[""], &[tag])?, [true]);
    abreast::hmac_many_into(Sha256, one, one, &mut out)?;
    abreast::pbkdf2_into(Sha256, &text, "salt", 2, &mut out)?;
    abreast::pbkdf2_many_into(Sha256, one, one, 2, out.len(), &mut out)?;

    // These are for other algorithms.
    assert!(Hasher::with_key(Sha256, &text).is_err());
    assert!(Xof::new(Sha256, &text).is_err());
    assert!(abreast::xof_into(Sha256, &text, &mut out).is_err());
    assert!(abreast::xof_many_into(Sha256, one, out.len(), &mut out).is_err());

    println!("{digest}");
    Ok(())
}
