//! `--benchmark`: the speed of each kernel on this CPU.

mod ciphers;
mod timing;

use std::hint::black_box;
use std::io::{self, Write};
use std::time::Duration;

use abreast::{Algorithm, Engine};
use abreast_files::{Checksum, FileHasher};
use serde_json::json;

use crate::args::Subject;
use crate::console::Console;
pub use ciphers::NAMES as CIPHER_NAMES;

const MESSAGE_LEN: usize = 16 << 10;
/// A call takes at least this many messages, so that it is long beside a reading of the clock.
const MIN_MESSAGES: usize = 4;
const TIME_PER_TABLE: Duration = Duration::from_millis(500);

/// A kernel, and a call that puts `len` bytes through it.
struct Contender<'a> {
    kernel: &'static str,
    lanes: usize,
    /// Whether it is what runs by default on many messages.
    is_chosen: bool,
    len: usize,
    call: Box<dyn FnMut() + 'a>,
}

struct Row {
    kernel: &'static str,
    lanes: usize,
    is_chosen: bool,
    gb_per_second: f64,
    cycles_per_byte: f64,
    spread: f64,
    /// Over the fastest kernel of one lane.
    speed_up: f64,
}

fn hash_contenders(engine: Engine, data: &[u8]) -> io::Result<Vec<Contender<'_>>> {
    let contenders = engine.kernels().map(|kernel| {
        let pinned = engine.with_kernel(kernel.name()).map_err(io::Error::other)?;
        let messages: Vec<_> =
            data.chunks(MESSAGE_LEN).take(MIN_MESSAGES.next_multiple_of(kernel.lanes())).collect();
        Ok(Contender {
            kernel: kernel.name(),
            lanes: kernel.lanes(),
            is_chosen: kernel.name() == engine.kernel_for(usize::MAX).name(),
            len: messages.len() * MESSAGE_LEN,
            call: Box::new(move || drop(black_box(abreast::hash_many(pinned, &messages)))),
        })
    });
    contenders.collect()
}

/// The rows from the fewest lanes to the most, and the core's clock in GHz.
fn measure(mut contenders: Vec<Contender<'_>>) -> (Vec<Row>, f64) {
    contenders.sort_by_key(|contender| contender.lanes);
    let mut calls: Vec<_> =
        contenders.iter_mut().map(|contender| &mut contender.call as &mut dyn FnMut()).collect();
    let (timings, hz) = timing::race(&mut calls, TIME_PER_TABLE);
    let rates: Vec<_> = contenders
        .iter()
        .zip(&timings)
        .map(|(contender, timing)| contender.len as f64 / timing.seconds)
        .collect();
    let narrowest = contenders
        .iter()
        .zip(&rates)
        .filter(|(contender, _)| contender.lanes == contenders[0].lanes);
    let one_at_a_time = narrowest.map(|(_, &rate)| rate).fold(0.0, f64::max);
    let rows = contenders.iter().zip(rates).zip(timings).map(|((contender, rate), timing)| Row {
        kernel: contender.kernel,
        lanes: contender.lanes,
        is_chosen: contender.is_chosen,
        gb_per_second: rate / 1e9,
        cycles_per_byte: hz / rate,
        spread: timing.spread,
        speed_up: rate / one_at_a_time,
    });
    (rows.collect(), hz / 1e9)
}

fn write_table(text: &mut Vec<u8>, name: &str, rows: &[Row], ghz: f64) -> io::Result<()> {
    writeln!(
        text,
        "\n{:<28}lanes     GB/s   spread  cycles/B  speed-up",
        format!("{name}, {ghz:.1} GHz")
    )?;
    for Row { kernel, lanes, is_chosen, gb_per_second, cycles_per_byte, spread, speed_up } in rows {
        let (mark, spread) =
            (if *is_chosen { '*' } else { ' ' }, format!("±{:.1}%", 100.0 * spread));
        writeln!(
            text,
            "{mark} {kernel:<26}{lanes:>5}{gb_per_second:>9.2}{spread:>9}{cycles_per_byte:>10.2}{speed_up:>9.2}x"
        )?;
    }
    Ok(())
}

pub fn run(
    subjects: &[Subject],
    json: bool,
    hasher: &FileHasher,
    console: &mut Console,
) -> io::Result<bool> {
    let hashes = Algorithm::ALL.iter().map(|&algorithm| Subject::Hash(algorithm.into()));
    let all: Vec<_> = hashes.chain(ciphers::NAMES.map(Subject::Cipher)).collect();
    let subjects = if subjects.is_empty() { &all } else { subjects };
    let backend = hasher.engine(Algorithm::Sha256).backend();
    let data: Vec<u8> =
        (0..64 * MESSAGE_LEN as u32).map(|at| (at.wrapping_mul(0x9e37_79b9) >> 24) as u8).collect();
    if !json {
        console.print(
            b"One core, messages of 16 KiB in cache. Medians, with half the interquartile range.\n\
              Speed-up is over the fastest kernel for one message or block; * marks the choice for many.\n",
        )?;
    }

    let mut records = Vec::new();
    let mut tables = Vec::new();
    for &subject in subjects {
        match subject {
            Subject::Hash(Checksum::Hash(algorithm)) => tables
                .push((algorithm.to_string(), hash_contenders(hasher.engine(algorithm), &data)?)),
            Subject::Hash(other) => {
                return Err(io::Error::other(format!("{other} has no kernels of its own")));
            }
            Subject::Cipher(name) => {
                tables.extend(ciphers::tables(name, backend).map_err(io::Error::other)?)
            }
        }
    }
    for (name, contenders) in tables {
        let (rows, ghz) = measure(contenders);
        if json {
            let rounded = |value: f64| (value * 1e4).round() / 1e4;
            records.extend(rows.iter().map(|row| {
                json!({
                    "algorithm": name,
                    "kernel": row.kernel,
                    "lanes": row.lanes,
                    "chosen": row.is_chosen,
                    "gb_per_second": rounded(row.gb_per_second),
                    "cycles_per_byte": rounded(row.cycles_per_byte),
                    "spread": rounded(row.spread),
                    "speed_up": rounded(row.speed_up),
                    "clock_ghz": rounded(ghz),
                })
            }));
        } else {
            write_table(&mut console.lines, &name, &rows, ghz)?;
            console.flush()?;
        }
    }
    if json {
        let backend = backend.name();
        let report = json!({"version": env!("CARGO_PKG_VERSION"), "backend": backend, "message_len": MESSAGE_LEN, "kernels": records});
        console.print(format!("{report:#}\n").as_bytes())?;
    }
    Ok(true)
}
