//! Our ciphers as contenders. Keys are expanded before a race, as the peers' are.

use std::fmt;

use abreast_ciphers::{Cipher, Snow2};
use anyhow::Result;
use clap::ValueEnum;

use crate::contender::{self, Contender};
use crate::timing::{Estimate, Pace};
use crate::workload::Traffic;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Primitive {
    Aes,
    Serpent,
    Fox128,
    Snow2,
}

impl fmt::Display for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no variant is skipped").get_name())
    }
}

/// How a block cipher encrypts. SNOW 2.0 takes no notice of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Ecb,
    Ctr,
    Cbc,
}

impl Primitive {
    /// Encrypts `traffic` with the named `kernel`, or the default. Fails if the CPU lacks it.
    pub fn contender<'a>(
        self,
        mode: Mode,
        kernel: Option<&str>,
        traffic: &'a Traffic,
    ) -> Result<Contender<'a>> {
        let name = kernel.map_or("abreast".into(), |kernel| format!("our `{kernel}`"));
        let new = match self {
            Self::Aes => Cipher::aes,
            Self::Serpent => Cipher::serpent,
            Self::Fox128 => Cipher::fox128,
            Self::Snow2 => return Ok(snow(kernel, traffic)?.named(&name)),
        };
        let ciphers = traffic.keys.iter().map(|key| match kernel {
            Some(kernel) => new(key)?.with_kernel(kernel),
            None => new(key),
        });
        let ciphers = ciphers.collect::<Result<Vec<_>, _>>()?;
        Ok(Contender::new(name, move |data| {
            let jobs = ciphers.iter().zip(traffic.messages(data));
            let mut jobs = jobs.map(|(cipher, (iv, message))| (cipher, &iv[..], message));
            match mode {
                Mode::Ecb => jobs.try_for_each(|(cipher, _, message)| cipher.encrypt_ecb(message)),
                Mode::Ctr => {
                    jobs.try_for_each(|(cipher, iv, message)| cipher.apply_ctr(iv, message))
                }
                Mode::Cbc => Cipher::encrypt_cbc_many(jobs),
            }
            .expect("IVs and messages are whole blocks");
        }))
    }

    /// The cost of one message to a `kernel` whose output equals the default's.
    pub fn cycles_per_byte(self, mode: Mode, kernel: &str, pace: Pace) -> Result<Estimate> {
        let traffic = Traffic::packed(1);
        let pinned = self.contender(mode, Some(kernel), &traffic)?;
        let default = self.contender(mode, None, &traffic)?;
        let cycles = contender::cycles_in_place(pace, &traffic.plaintext(), pinned, default)?;
        Ok(cycles.scaled(1.0 / Traffic::MESSAGE_LEN as f64))
    }
}

/// `apply_many` by default; with a `kernel`, a loop of `apply`, for which the name `apply` keeps the
/// default kernel. Each call continues the streams.
fn snow<'a>(kernel: Option<&str>, traffic: &'a Traffic) -> Result<Contender<'a>> {
    let streams = traffic.keys.iter().zip(&traffic.ivs).map(|(key, iv)| match kernel {
        None | Some("apply") => Snow2::new(key, iv),
        Some(kernel) => Snow2::new(key, iv)?.with_kernel(kernel),
    });
    let (mut streams, is_loop) = (streams.collect::<Result<Vec<_>, _>>()?, kernel.is_some());
    Ok(Contender::new("abreast", move |data| {
        let jobs = streams.iter_mut().zip(traffic.messages(data).map(|(_, message)| message));
        match is_loop {
            true => jobs.for_each(|(stream, message)| stream.apply(message)),
            false => Snow2::apply_many(jobs),
        }
    }))
}
