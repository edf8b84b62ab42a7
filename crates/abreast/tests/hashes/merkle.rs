//! Merkle proofs, against published ones and against the recursive definitions of RFC 6962.

use abreast::Algorithm::Sha256;
use abreast::{Digest, Error, FixedLen, Merkle};
use abreast_testkit::bytes;

use crate::oracle;

fn hex(digests: &[Digest]) -> Vec<String> {
    digests.iter().map(Digest::to_string).collect()
}

/// The values are from the tests of Certificate Transparency's reference implementation.
#[test]
fn published_proofs() {
    let entries = [
        "",
        "00",
        "10",
        "2021",
        "3031",
        "40414243",
        "5051525354555657",
        "606162636465666768696a6b6c6d6e6f",
    ];
    let tree = Merkle::rfc6962(Sha256)
        .tree(&entries.map(|entry| const_hex::decode(entry).unwrap()))
        .unwrap();
    assert_eq!(
        tree.root().to_string(),
        "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"
    );
    let inclusion = [
        "bc1a0643b12e4d2d7c77918f44e0f4f79a838b6cf9ec5b5c283e1f4d88599e6b",
        "ca854ea128ed050b41b35ffc1b87b8eb2bde461e9e3b5596ece6b9d5975a0ae0",
        "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    ];
    assert_eq!(hex(&tree.prove_inclusion(5).unwrap()), inclusion);
    let consistency = [
        "0298d122906dcfc10892cb53a73992fc5b9f493ea4c9badb27b791b4127a7fe7",
        "07506a85fd9dd2f120eb694f86011e5bb4662e5c415a62917033d4a9624487e7",
        "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
        "6b47aaf29ee3c2af9af889bc1fb9254dabd31177f16232dd6aab035ca39bf6e4",
    ];
    assert_eq!(hex(&tree.prove_consistency(3).unwrap()), consistency);

    // These are the roots of empty subtrees in Ethereum's deposit contract.
    let proof = Merkle::padded(Sha256).tree(&[[1; 32]; 5]).unwrap().prove_inclusion(4).unwrap();
    assert_eq!(
        hex(&proof[..2]),
        [
            "00".repeat(32),
            "f5a5fd42d16a20302798ef6ed309979b43003d2320d9f0e8ea9831a92759fb4b".into()
        ]
    );
}

fn halves<T>(entries: &[T]) -> (&[T], &[T]) {
    entries.split_at(entries.len().next_power_of_two() / 2)
}

fn root(entries: &[&[u8]]) -> Vec<u8> {
    match entries {
        [entry] => oracle(Sha256, &[&[0], *entry].concat()),
        _ => oracle(Sha256, &[vec![1], root(halves(entries).0), root(halves(entries).1)].concat()),
    }
}

fn path(index: usize, entries: &[&[u8]]) -> Vec<Vec<u8>> {
    match halves(entries) {
        ([], _) => Vec::new(),
        (left, right) if index < left.len() => [path(index, left), vec![root(right)]].concat(),
        (left, right) => [path(index - left.len(), right), vec![root(left)]].concat(),
    }
}

fn subproof(old: usize, entries: &[&[u8]], is_old_root: bool) -> Vec<Vec<u8>> {
    match halves(entries) {
        _ if old == entries.len() => Vec::from_iter((!is_old_root).then(|| root(entries))),
        (left, right) if old <= left.len() => {
            [subproof(old, left, is_old_root), vec![root(right)]].concat()
        }
        (left, right) => [subproof(old - left.len(), right, false), vec![root(left)]].concat(),
    }
}

/// The proof with a node more, with one fewer, and with each one changed or cut short.
fn spoilt(proof: &[Vec<u8>]) -> Vec<Vec<Vec<u8>>> {
    let mut all = vec![[proof, &[vec![0; 32]]].concat()];
    for at in 0..proof.len() {
        for instead in [vec![], vec![vec![9; 32]], vec![proof[at][..31].to_vec()]] {
            all.push([&proof[..at], &instead, &proof[at + 1..]].concat());
        }
    }
    all
}

fn plain(proof: Result<Vec<Digest>, Error>) -> Vec<Vec<u8>> {
    proof.unwrap().iter().map(|node| node.to_vec()).collect()
}

#[test]
fn slow_every_proof_passes_and_no_spoilt_one() {
    let (data, rfc) = (bytes(1, 21 * 32), Merkle::rfc6962(Sha256));
    for size in 1..=21 {
        let (leaves, n) = (Vec::from_iter(data.chunks(32).take(size)), size as u64);
        for (merkle, is_padded) in [(rfc, false), (Merkle::padded(Sha256), true)] {
            let tree = merkle.tree(FixedLen::new(&data[..32 * size], 32).unwrap()).unwrap();
            let expected = if is_padded {
                abreast::merkle_root(Sha256, &data[..32 * size]).unwrap().to_vec()
            } else {
                root(&leaves)
            };
            assert_eq!((tree.root().to_vec(), tree.size()), (expected.clone(), size));
            for (index, &leaf) in leaves.iter().enumerate() {
                let proof = plain(tree.prove_inclusion(index));
                let passes = |leaf, at, proof: &[Vec<u8>]| {
                    merkle.verify_inclusion((&expected, n), (leaf, at), proof)
                };
                assert!(is_padded || proof == path(index, &leaves));
                assert!((0..n + 9).all(|at| passes(leaf, at, &proof) == (at == index as u64)));
                assert!(!passes(&leaf[1..], index as u64, &proof));
                assert!(!spoilt(&proof).iter().any(|proof| passes(leaf, index as u64, proof)));
            }
        }
        for old in 1..=size {
            let (proof, roots) = (
                plain(rfc.tree(&leaves).unwrap().prove_consistency(old)),
                [root(&leaves[..old]), root(&leaves)],
            );
            let passes = |[from, to]: [&[u8]; 2], proof: &[Vec<u8>]| {
                rfc.verify_consistency((from, old as u64), (to, n), proof)
            };
            assert!(
                proof == subproof(old, &leaves, true) && passes([&roots[0], &roots[1]], &proof)
            );
            assert!(
                !passes([&[0; 32], &roots[1]], &proof) && !passes([&roots[0], &[0; 32]], &proof)
            );
            assert!(!spoilt(&proof).iter().any(|proof| passes([&roots[0], &roots[1]], proof)));
        }
    }
}

#[test]
fn what_does_not_exist_has_no_proof() {
    let (rfc, padded, none) = (Merkle::rfc6962(Sha256), Merkle::padded(Sha256), &[[0; 32]; 0]);
    let empty = rfc.tree(none).unwrap();
    assert_eq!(empty.root().to_vec(), oracle(Sha256, b""));
    assert!(matches!(empty.prove_inclusion(0), Err(Error::NoSuchLeaf { .. })));
    assert!(matches!(empty.prove_consistency(0), Err(Error::NoSuchTree { .. })));
    assert!(matches!(padded.tree(none), Err(Error::NoLeaves)));
    assert!(matches!(padded.tree(&["short"]), Err(Error::LeafLength { index: 0, .. })));
    assert_eq!(
        padded.tree(&[[0; 32]]).unwrap().prove_consistency(1),
        Err(Error::NoConsistencyProofs)
    );
    for size in [0, u64::MAX] {
        assert!(!rfc.verify_inclusion((&empty.root(), size), (b"", size.saturating_sub(1)), none));
        assert!(!rfc.verify_consistency((&empty.root(), size / 2), (&empty.root(), size), none));
    }
}
