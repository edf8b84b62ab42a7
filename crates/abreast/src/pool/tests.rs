//! The pool under seeded schedules, with its sizes scaled down. A lost wake-up shows as a deadlock.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Waker};

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, Runner, future, thread};

use super::Pool;
use crate::kernel::pretend::{FAMILY, TIME};
use crate::{Algorithm, Engine, hash};

/// Feeds one message in a way that the schedule's seed picks.
fn upload(pool: &Pool, seed: u64) {
    let (message, mut stream) = (abreast_testkit::bytes(seed, 900), pool.stream());
    for piece in message.chunks(thread_rng().gen_range(60..500)) {
        match thread_rng().gen_range(0..12) {
            0..7 => stream.update(piece),
            7..9 => future::block_on(stream.update_async(piece.to_vec())),
            // The task is cancelled on its way, and its piece still counts.
            cancelled => {
                let mut future = Box::pin(stream.update_async(piece.to_vec()));
                (0..2).any(|_| {
                    future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready()
                });
                drop(future);
                if cancelled == 9 {
                    return;
                }
            }
        }
    }
    let digest = if seed.is_multiple_of(2) {
        stream.finalize()
    } else {
        future::block_on(stream.finalize_async())[0]
    };
    assert_eq!(digest, hash(Algorithm::Md5, &message));
}

fn threads_tasks_and_a_stalled_stream() {
    let pool = Pool::on_cores(vec![Algorithm::Md5.into()], thread_rng().gen_range(1..3));
    let mut stalled = pool.stream();
    let mut never_polled_again = pin!(stalled.update_async([0; 300]));
    assert!(never_polled_again.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    let start = |seed| {
        let pool = pool.clone();
        thread::spawn(move || upload(&pool, seed))
    };
    Vec::from_iter((0..5).map(start)).into_iter().for_each(|thread| thread.join().unwrap());
}

fn config() -> Config {
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config
}

#[test]
fn every_schedule_ends_with_the_right_digests() {
    Runner::new(RandomScheduler::new_from_seed(1, 2000), config())
        .run(threads_tasks_and_a_stalled_stream);
    Runner::new(PctScheduler::new_from_seed(2, 4, 2000), config())
        .run(threads_tasks_and_a_stalled_stream);
}

/// The time that the kernels take for 16 tasks, over that for hashing each alone.
fn share_of_time(cores: usize) -> f32 {
    static NANOSECONDS: AtomicUsize = AtomicUsize::new(0);
    Runner::new(RandomScheduler::new_from_seed(3, 1), config()).run(move || {
        let pool = Pool::on_cores(
            vec![Engine::of_family(Algorithm::Md5, &FAMILY).without_timing()],
            cores,
        );
        let mut streams = Vec::from_iter((0..16).map(|_| pool.stream()));
        TIME.set(0);
        streams.iter_mut().for_each(|stream| drop(stream.update_async([0; 6400])));
        streams.iter_mut().for_each(|stream| future::block_on(stream.flush_async()));
        NANOSECONDS.store(TIME.get() as usize, Relaxed);
    });
    NANOSECONDS.load(Relaxed) as f32 / (16.0 * 100.0 * 100.0)
}

#[test]
fn lanes_are_shared_only_by_more_streams_than_cores() {
    assert_eq!(share_of_time(16), 1.0);
    assert!(share_of_time(2) < 0.3);
}
