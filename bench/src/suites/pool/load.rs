//! Streams of objects that arrive in pieces, as uploads do.

use std::sync::Barrier;
use std::time::Instant;
use std::{iter, thread};

use abreast::{Algorithm, Digest, Hasher, Pool};
use anyhow::Result;
use axum::body::Bytes;
use rustix::time::{ClockId, clock_gettime};

pub struct Load {
    pub data: Bytes,
    pub streams: usize,
    /// How many each stream hashes, one after another.
    pub objects: usize,
    pub object_len: usize,
    /// Each stream goes round these, from a place of its own.
    pub piece_lens: Vec<usize>,
    pub algorithms: Vec<Algorithm>,
    /// The right ones for each stream's object.
    pub digests: Vec<Vec<Digest>>,
}

pub struct Outcome {
    pub seconds: f64,
    /// Those of each stream's last object.
    pub digests: Vec<Vec<Digest>>,
    /// For each object, the seconds from its first piece to its digests.
    pub waits: Vec<f64>,
}

impl Outcome {
    fn of(seconds: f64, streams: Vec<(Vec<Digest>, Vec<f64>)>) -> Self {
        let (digests, waits): (_, Vec<_>) = streams.into_iter().unzip();
        Self { seconds, digests, waits: waits.concat() }
    }
}

impl Load {
    pub fn new(
        streams: usize,
        object_len: usize,
        total_len: usize,
        algorithms: &[Algorithm],
    ) -> Self {
        let (mut rng, mut data) = (fastrand::Rng::with_seed(8), vec![0; object_len + (4 << 20)]);
        rng.fill(&mut data);
        let piece_lens = (0..251).map(|_| rng.usize(9 << 10..=64 << 10)).collect();
        let (objects, algorithms) =
            ((total_len / streams / object_len).max(1), algorithms.to_vec());
        let mut load = Self {
            data: data.into(),
            streams,
            objects,
            object_len,
            piece_lens,
            algorithms,
            digests: Vec::new(),
        };
        let digests = |stream| {
            load.algorithms.iter().map(|&it| abreast::hash(it, load.object(stream))).collect()
        };
        load.digests = (0..streams).map(digests).collect();
        load
    }

    pub fn gigabytes(&self) -> f64 {
        (self.streams * self.objects * self.object_len) as f64 / 1e9
    }

    pub fn object(&self, stream: usize) -> Bytes {
        let start = stream * (self.data.len() - self.object_len) / self.streams;
        self.data.slice(start..start + self.object_len)
    }

    /// The pieces of each of a stream's objects.
    fn pieces(&self, stream: usize) -> Vec<Vec<Bytes>> {
        let mut lens = self.piece_lens.iter().cycle().skip(stream);
        let cut = |mut left: Bytes| {
            let next = || {
                if left.is_empty() {
                    None
                } else {
                    Some(left.split_to(left.len().min(*lens.next()?)))
                }
            };
            iter::from_fn(next).collect()
        };
        iter::repeat_n(self.object(stream), self.objects).map(cut).collect()
    }

    /// Gives each stream a thread, which makes its `upload` and then calls it with each object's pieces.
    pub fn with_threads<U: FnMut(&[Bytes]) -> Result<Vec<Digest>>>(
        &self,
        upload: impl Fn() -> Result<U> + Sync,
    ) -> Result<Outcome> {
        let (barrier, upload) = (&Barrier::new(self.streams), &upload);
        let stream = move |stream| {
            let (objects, upload) = (self.pieces(stream), upload());
            barrier.wait();
            let (first, mut upload, mut digests, mut waits) =
                (Instant::now(), upload?, Vec::new(), Vec::new());
            for pieces in &objects {
                let start = Instant::now();
                digests = upload(pieces)?;
                waits.push(start.elapsed().as_secs_f64());
            }
            anyhow::Ok((first, (digests, waits)))
        };
        let (firsts, streams): (Vec<_>, _) = thread::scope(|scope| {
            let threads =
                Vec::from_iter((0..self.streams).map(|index| scope.spawn(move || stream(index))));
            threads
                .into_iter()
                .map(|thread| thread.join().expect("no stream panics"))
                .collect::<Result<_>>()
        })?;
        Ok(Outcome::of(
            firsts.iter().map(|first| first.elapsed().as_secs_f64()).fold(0.0, f64::max),
            streams,
        ))
    }

    pub fn on_threads(&self, uses_pool: bool) -> Result<Outcome> {
        let (algorithm, pool) = (self.algorithms[0], &Pool::new(self.algorithms[0]));
        self.with_threads(|| {
            Ok(move |pieces: &[Bytes]| {
                let (mut stream, mut hasher) = (pool.stream(), Hasher::new(algorithm));
                pieces.iter().for_each(|piece| {
                    if uses_pool { stream.update(piece) } else { hasher.update(piece) }
                });
                Ok(vec![if uses_pool { stream.finalize() } else { hasher.finalize() }])
            })
        })
    }

    /// Gives each stream a task, which lets the others run after each burst. The seconds are of CPU time.
    pub fn on_tasks(&self, uses_pool: bool) -> Result<Outcome> {
        let (runtime, pool) =
            (tokio::runtime::Runtime::new()?, Pool::with_algorithms(self.algorithms.clone())?);
        let task = |stream| {
            let (objects, pool, algorithms) =
                (self.pieces(stream), pool.clone(), self.algorithms.clone());
            async move {
                let (mut digests, mut waits) = (Vec::new(), Vec::new());
                for pieces in objects {
                    let (start, mut stream) = (Instant::now(), pool.stream());
                    let mut hashers = Vec::from_iter(algorithms.iter().copied().map(Hasher::new));
                    for (piece, number) in pieces.into_iter().zip(1..) {
                        if uses_pool {
                            stream.update_async(piece).await;
                        } else {
                            hashers.iter_mut().for_each(|hasher| hasher.update(&piece));
                        }
                        if number % 16 == 0 {
                            tokio::task::yield_now().await;
                        }
                    }
                    digests = if uses_pool {
                        stream.finalize_async().await
                    } else {
                        Hasher::finalize_many(hashers)
                    };
                    waits.push(start.elapsed().as_secs_f64());
                }
                (digests, waits)
            }
        };
        let (tasks, start) = (Vec::from_iter((0..self.streams).map(task)), cpu_seconds());
        let tasks = Vec::from_iter(tasks.into_iter().map(|task| runtime.spawn(task)));
        let streams =
            tasks.into_iter().map(|task| runtime.block_on(task)).collect::<Result<_, _>>()?;
        Ok(Outcome::of(cpu_seconds() - start, streams))
    }
}

fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
