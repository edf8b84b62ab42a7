//! Batches and streams of any shape give the digests of a plain loop.

use abreast::{Algorithm, Engine, Hasher, Pool};
use abreast_testkit::{bytes, seeded};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{check_batch, dispatching, oracle, pinned};

fn engine() -> impl Strategy<Value = Engine> {
    select(
        Algorithm::ALL
            .iter()
            .flat_map(|&algorithm| [dispatching(algorithm), pinned(algorithm)].concat())
            .collect::<Vec<_>>(),
    )
}

/// Mostly near where the padding changes, for any of the framings.
fn length() -> impl Strategy<Value = usize> {
    prop_oneof![
        3 => (0..12_usize, select(&[0_usize, 32, 48, 56][..]), 0..3_usize)
            .prop_map(|(blocks, edge, off)| (64 * blocks + edge + off).saturating_sub(1)),
        1 => (1..4_usize, select(&[72_usize, 104, 136, 144, 168, 1024][..]), 0..3_usize)
            .prop_map(|(blocks, block_len, off)| blocks * block_len + off - 1),
        2 => 0..300_usize,
        1 => 0..9000_usize,
    ]
}

fn count() -> impl Strategy<Value = usize> {
    (select(&[1_usize, 2, 3, 4, 8, 12, 16, 24, 32, 48, 64, 128][..]), 0..3_usize)
        .prop_map(|(lanes, off)| lanes + off - 1)
}

/// Messages of these lengths, back to back and so at any alignment.
fn cut<'a>(mut data: &'a [u8], lengths: &[usize]) -> Vec<&'a [u8]> {
    lengths.iter().map(|&len| data.split_off(..len).unwrap()).collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn mixed_lengths(engine in engine(), lengths in count().prop_flat_map(|count| vec(length(), count)), seed: u64) {
        check_batch(&[engine], &cut(&bytes(seed, lengths.iter().sum()), &lengths));
    }

    #[test]
    fn one_length(engine in engine(), count in count(), len in length(), seed: u64) {
        check_batch(&[engine], &cut(&bytes(seed, count * len), &vec![len; count]));
    }

    #[test]
    fn a_giant_among_dwarfs(engine in engine(), mut lengths in vec(0..200_usize, 1..70), at: Index, giant in 20_000..40_000_usize) {
        *at.get_mut(&mut lengths) = giant;
        check_batch(&[engine], &cut(&bytes(3, lengths.iter().sum()), &lengths));
    }

    #[test]
    fn any_split_of_a_stream(engine in engine(), lengths in vec(length(), 0..12), seed: u64) {
        let message = bytes(seed, lengths.iter().sum());
        let mut hasher = Hasher::new(engine);
        for piece in cut(&message, &lengths) {
            hasher.update(piece);
        }
        prop_assert_eq!(hasher.finalize().to_vec(), oracle(engine.algorithm(), &message));
    }

    #[test]
    fn any_splits_of_many_streams(engines in vec(engine(), 1..4), splits in vec([length(), length(), length()], 0..40)) {
        let messages: Vec<_> = splits.iter().zip(0..).map(|(split, seed)| bytes(seed, split.iter().sum())).collect();
        let mut hashers: Vec<_> = engines.iter().cycle().take(splits.len()).map(|&engine| Hasher::new(engine)).collect();
        for turn in 0..3 {
            let pieces = messages.iter().zip(&splits).map(|(message, split)| cut(message, split)[turn]);
            Hasher::update_many(hashers.iter_mut().zip(pieces));
        }
        let expected: Vec<_> = hashers.iter().zip(&messages).map(|(hasher, message)| oracle(hasher.algorithm(), message)).collect();
        prop_assert_eq!(Hasher::finalize_many(hashers).iter().map(|digest| digest.to_vec()).collect::<Vec<_>>(), expected);
    }
}

#[derive(Clone, Debug)]
enum Action {
    Feed(usize),
    Finalize,
    Abandon,
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        60 => length().prop_map(Action::Feed),
        40 => (10_000..30_000_usize).prop_map(Action::Feed),
        1 => (600_000..1_200_000_usize).prop_map(Action::Feed),
        10 => Just(Action::Finalize),
        4 => Just(Action::Abandon),
    ]
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn slow_pool_in_any_order(algorithm in select(Algorithm::ALL), open in 1..40_usize, actions in vec((any::<Index>(), action()), 0..200)) {
        let pool = Pool::new(algorithm);
        let mut streams: Vec<_> = (0..open).map(|_| (pool.stream(), Vec::new())).collect();
        for (seed, (which, action)) in actions.into_iter().enumerate() {
            let slot = which.get_mut(&mut streams);
            if let Action::Feed(len) = action {
                let piece = bytes(seed as u64, len);
                slot.0.update(&piece);
                slot.1.extend(piece);
            } else if let ((stream, message), Action::Finalize) = (std::mem::replace(slot, (pool.stream(), Vec::new())), action) {
                prop_assert_eq!(stream.finalize().to_vec(), oracle(algorithm, &message));
            }
        }
        for (stream, message) in streams {
            prop_assert_eq!(stream.finalize().to_vec(), oracle(algorithm, &message));
        }
    }
}

#[test]
fn slow_batch_past_the_scheduling_window() {
    let data = bytes(5, 40_000);
    let messages: Vec<_> =
        (0..35_000).map(|start| &data[start..start + 500 + start % 100]).collect();
    check_batch(&[Algorithm::Md5.into()], &messages);
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn a_pool_serves_many_threads() {
    let pool = Pool::new(Algorithm::Sha1);
    std::thread::scope(|scope| {
        for seed in 0..8 {
            let mut stream = pool.stream();
            scope.spawn(move || {
                let message = bytes(seed, 100_000);
                std::io::copy(&mut message.as_slice(), &mut stream).unwrap();
                assert_eq!(stream.finalize().as_bytes(), oracle(Algorithm::Sha1, &message));
            });
        }
    });
}
