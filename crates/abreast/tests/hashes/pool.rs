//! The pool with its real sizes. Its unit tests try the orders in which threads can meet.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};

use abreast::Algorithm::{Md5, Sha256};
use abreast::{Pool, Stream};
use abreast_testkit::{bytes, seeded};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::oracle;

/// Polls `future` up to so many times. Returns whether it has ended.
fn poll(future: impl Future, times: usize) -> bool {
    let mut future = pin!(future);
    (0..times).any(|_| future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready())
}

fn check(stream: Stream, message: &[u8]) {
    let digests = Vec::from_iter(stream.finalize_all().iter().map(|digest| digest.to_vec()));
    assert_eq!(digests, [oracle(Md5, message), oracle(Sha256, message)]);
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The model of a stream is the bytes that it was given.
    #[test]
    fn slow_any_calls_in_any_order(calls in vec((0..40_usize, 0..20_u8, prop_oneof![0..2000_usize, 0..90_000_usize]), 400)) {
        let (pool, data) = (Pool::with_algorithms([Md5, Sha256]).unwrap(), bytes(1, 100_000));
        let mut streams = Vec::from_iter((0..40).map(|_| (pool.stream(), Vec::new())));
        for (index, call, len) in calls {
            let ((stream, model), piece) = (&mut streams[index], &data[index..][..len]);
            model.extend_from_slice(piece);
            match call {
                0..8 => stream.update(piece),
                8..12 => assert!(poll(stream.update_async(piece.to_vec()), 1000)),
                _ => _ = poll(stream.update_async(piece.to_vec()), len % 3),
            }
            match call {
                0 | 19 => *stream = pool.restore(&stream.save()).unwrap(),
                1 | 18 => check(std::mem::replace(stream, pool.stream()), &std::mem::take(model)),
                17 => streams[index] = (pool.stream(), Vec::new()),
                _ => {}
            }
        }
        streams.into_iter().for_each(|(stream, model)| check(stream, &model));
    }
}

#[cfg(not(target_family = "wasm"))]
#[test]
fn slow_threads_get_past_ten_thousand_idle_and_stalled_streams() {
    let (pool, data) = (Pool::with_algorithms([Md5, Sha256]).unwrap(), bytes(2, 700_000));
    let mut idle = Vec::from_iter((0..10_000).map(|_| pool.stream()));
    for stream in idle.iter_mut().step_by(2) {
        poll(stream.update_async([7; 2000]), 1);
    }
    std::thread::scope(|scope| {
        for index in 0..48 {
            let (mut stream, message) = (pool.stream(), &data[index * 1000..]);
            scope.spawn(move || {
                message.chunks(9000 + index * 1111).for_each(|piece| stream.update(piece));
                check(stream, message);
            });
        }
    });
    idle.into_iter()
        .zip([2000, 0].into_iter().cycle())
        .for_each(|(stream, len)| check(stream, &vec![7; len]));
}

#[test]
fn slow_waiting_pieces_stay_within_the_bounds() {
    let (pool, piece) = (Pool::new(Md5), Arc::<[u8]>::from(vec![0; 50_000]));
    for (count, most) in [(1, 0), (20, 20 * (256 << 10)), (400, 32 << 20)] {
        let mut streams = Vec::from_iter((0..count).map(|_| pool.stream()));
        for index in 0..count * 7 {
            assert!(poll(streams[index % count].update_async(piece.clone()), 1000));
            assert!((Arc::strong_count(&piece) - 1) * piece.len() <= most);
        }
        drop(streams);
        assert_eq!(Arc::strong_count(&piece), 1);
    }
}

/// At the fastest rate of any kernel of one lane, a poll that took more would last over 0.2 ms.
#[test]
fn a_poll_hashes_only_a_little() {
    let mut stream = Pool::new(Sha256).stream();
    assert!(!poll(stream.update_async(vec![0; 2 << 20]), 5));
    assert_eq!(stream.finalize().to_vec(), oracle(Sha256, &vec![0; 2 << 20]));
}

#[test]
fn short_pieces_let_other_tasks_run_too() {
    let mut stream = Pool::new(Sha256).stream();
    let upload = async {
        for _ in 0..1000 {
            stream.update_async([0; 1000]).await;
        }
    };
    assert!(!poll(upload, 10));
}

#[cfg(panic = "unwind")]
#[test]
fn a_piece_that_panics_spoils_no_other_stream() {
    struct Spiteful([u8; 4096]);
    impl AsRef<[u8]> for Spiteful {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    impl Drop for Spiteful {
        fn drop(&mut self) {
            panic!("as planned");
        }
    }
    let pool = Pool::with_algorithms([Md5, Sha256]).unwrap();
    let (mut first, mut others) = (pool.stream(), Vec::from_iter((0..1000).map(|_| pool.stream())));
    drop(first.update_async(Spiteful([1; 4096])));
    others.iter_mut().for_each(|stream| drop(stream.update_async([2; 4096])));
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| first.hashers().len())).is_err()
    );
    others.into_iter().for_each(|stream| check(stream, &[2; 4096]));
}
