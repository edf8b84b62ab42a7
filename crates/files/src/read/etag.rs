//! The ETags and composite checksums that S3 gives multipart uploads: the digest of the parts'
//! digests, and the number of parts. The parts of one file fill the lanes as files would.

use std::io;
use std::num::NonZeroU64;
use std::path::Path;

use abreast::Digest;

use crate::parse::MAX_PARTS;
use crate::read::bytes::{Access, Filled, Patience, Tally};
use crate::read::method::Method;
use crate::read::pipeline::{self, Content, Digests, Extent, SharedFile, Task, Tasks};
use crate::read::settings::Settings;

const MIB: u64 = 1 << 20;
/// What uploaders use by default, the likeliest first.
const DEFAULT_PART_LENS: [u64; 8] = [
    8 * MIB,    // the AWS command and boto3
    17_179_870, // S3's web console: 160 GiB in 10,000 parts
    5 * MIB,    // rclone, and AWS's libraries for Go, Java and JavaScript
    16 * MIB,   // minio-go
    15 * MIB,   // s3cmd
    528 * MIB,  // minio-go for a stream: 5 TiB in 10,000 parts, rounded up to 16 MiB
    10 * MIB,
    64 * MIB,
];
/// Other sizes that people choose, in MiB. Older minio-go rounded up to 576 for a stream.
const OTHER_PART_MIBS: [u64; 14] =
    [32, 100, 128, 50, 20, 25, 200, 250, 256, 500, 512, 576, 1024, 5120];

/// The part size that the AWS command and boto3 use: doubled until the parts are few enough.
pub fn adjusted_part_len(len: u64, mut part_len: u64) -> u64 {
    while len.div_ceil(part_len) > MAX_PARTS.into() {
        part_len *= 2;
    }
    part_len
}

/// The part sizes that cut `len` bytes into `count` parts and that an uploader may have chosen.
///
/// Each is one more read of a file that may simply be damaged. About a dozen fit two parts, and the
/// more parts there are, the fewer fit.
pub fn likely_part_lens(len: u64, count: u32, given: Option<NonZeroU64>) -> Vec<u64> {
    if count == 1 {
        return vec![len.max(1)];
    }
    let usual = given.map(u64::from).into_iter().chain(DEFAULT_PART_LENS);
    let least = len.div_ceil(count.into()).max(1);
    let candidates = usual
        .chain(OTHER_PART_MIBS.map(|mibs| mibs * MIB))
        .map(|part_len| adjusted_part_len(len, part_len))
        .chain([least.checked_next_power_of_two().unwrap_or(least)])
        .chain((0..4).map(|step| (least.div_ceil(MIB) + step) * MIB))
        // The last is what AWS's library for Go takes for a file that needs all 10,000 parts.
        .chain([least.next_multiple_of(1_000_000), least, len / u64::from(MAX_PARTS) + 1]);
    without_repeats(candidates.filter(|&part_len| len.div_ceil(part_len) == u64::from(count)))
}

/// The part sizes to try for a composite checksum that came without its number of parts. Nothing
/// narrows the choice then, so only `given` and the uploaders' defaults are tried.
pub fn part_lens_without_count(len: u64, given: Option<NonZeroU64>) -> Vec<u64> {
    let usual = given.map(u64::from).into_iter().chain(DEFAULT_PART_LENS).chain([u64::MAX]);
    // All sizes that give a single part come to the same.
    without_repeats(usual.map(|part_len| adjusted_part_len(len, part_len).min(len.max(1))))
}

fn without_repeats(part_lens: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut distinct = Vec::new();
    for part_len in part_lens {
        if !distinct.contains(&part_len) {
            distinct.push(part_len);
        }
    }
    distinct
}

pub fn join(method: Method, parts: &[Digest]) -> Digest {
    let mut hasher = method.start();
    for part in parts {
        hasher.update(part);
    }
    hasher.finalize()
}

/// A task for each part of a file of `len` bytes.
pub fn parts(path: &Path, len: u64, part_len: u64, method: Method) -> Tasks {
    let (file, count) = (SharedFile::new(path.to_owned()), len.div_ceil(part_len).max(1) as usize);
    let task = move |index: usize| {
        let offset = index as u64 * part_len;
        // The last part asks for one byte more, so that a file that has grown is noticed.
        let len = if index + 1 == count { len - offset + 1 } else { part_len };
        let extent = Extent { file: Some(file.clone()), offset, len };
        Task { content: Content::Extents(vec![extent]), methods: vec![method] }
    };
    Tasks::Parts { tasks: Box::new((0..count).map(task)), part_len: part_len.min(len) }
}

/// The digests of the parts of something that can be read only from start to end.
pub fn parts_of_stream(
    mut content: Content,
    part_len: u64,
    method: Method,
    settings: &Settings,
) -> io::Result<Digests> {
    let (access, mut tally) = (Access::new(settings.is_direct, false, false), Tally::default());
    let mut stream = content.open_in_turn(&access, &mut tally)?;
    let (mut parts, mut hasher, mut buffer) =
        (Digests::default(), method.start(), vec![0; 1 << 17]);
    let mut left = part_len;
    loop {
        let room = left.min(buffer.len() as u64) as usize;
        let Filled { len, end } =
            stream.fill(&mut buffer[..room], Patience::Wait, &access, &mut tally);
        settings.meter.count(len as u64)?;
        hasher.update(&buffer[..len]);
        parts.len += len as u64;
        left -= len as u64;
        // An empty stream has one empty part, but no other stream ends in one.
        if left == 0 || end.is_some() && (left < part_len || parts.len == 0) {
            if parts.digests.len() == MAX_PARTS as usize {
                return Err(io::Error::other(
                    "more than S3's 10,000 parts; give a larger part size",
                ));
            }
            parts.digests.push(std::mem::replace(&mut hasher, method.start()).finalize());
            left = part_len;
        }
        if let Some(end) = end {
            return pipeline::result_of(end, parts);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_double_past_ten_thousand() {
        assert_eq!(adjusted_part_len(80_000 * MIB, 8 * MIB), 8 * MIB);
        assert_eq!(adjusted_part_len(80_000 * MIB + 1, 8 * MIB), 16 * MIB);
        assert_eq!(likely_part_lens(1 << 40, 8192, None)[0], 128 * MIB);
    }

    #[test]
    fn the_sizes_of_other_uploaders_are_tried() {
        for (len, part_len) in [
            (34_567_890, 17_179_870),
            (20 * MIB, 17_179_870),
            (600 * MIB, 528 * MIB),
            (3000 * MIB, 528 * MIB),
            (3000 * MIB, 576 * MIB),
            (100_000_000_000, 10_000_001),
        ] {
            let count = u64::div_ceil(len, part_len) as u32;
            assert!(likely_part_lens(len, count, None).contains(&part_len), "{len} by {part_len}");
        }
        let given = NonZeroU64::new(5 * MIB);
        assert_eq!(part_lens_without_count(10 * MIB, given), [5 * MIB, 8 * MIB, 10 * MIB]);
    }

    #[test]
    fn only_sizes_that_fit_are_tried() {
        assert_eq!(likely_part_lens(15 * MIB, 3, None), [5 * MIB, 6 * MIB, 7 * MIB, 6_000_000]);
        assert_eq!(
            likely_part_lens(15 * MIB, 2, NonZeroU64::new(9_999_999))[..2],
            [9_999_999, 8 * MIB]
        );
        assert_eq!(likely_part_lens(0, 2, None), [0; 0]);
    }
}
