//! Our own JSON Lines.

use std::borrow::Cow;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Parsed;
use crate::judge::Hold;
use crate::parse::{Draft, Fault, Form, Value};
use crate::platform::nanoseconds;
use crate::write::json::NAME_KEYS;
use crate::{Checksum, Layout};

pub fn parse(line: &[u8]) -> Option<Parsed> {
    let rest = line.strip_prefix(b"{")?.trim_ascii_start();
    if !rest.is_empty() && !rest.starts_with(b"\"") {
        return None;
    }
    let mut json = serde_json::Deserializer::from_slice(line);
    Some(match json.deserialize_map(Line).and_then(|parsed| json.end().map(|()| parsed)) {
        Ok(parsed) => parsed,
        Err(_) if serde_json::from_slice::<IgnoredAny>(line).is_ok() => Parsed::Json,
        Err(_) => Parsed::Fault(Fault::Malformed),
    })
}

/// A string that is copied only if it has an escape.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Line;

impl<'de> Visitor<'de> for Line {
    type Value = Parsed;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Parsed, A::Error> {
        let mut draft = Draft { form: Form::Exact, layout: Some(Layout::Json), ..Draft::default() };
        let (mut bytes, mut is_sound) = (None, true);
        while let Some(Text(key)) = map.next_key()? {
            if key == "size" {
                draft.len = Some(map.next_value()?);
                continue;
            }
            let (stem, is_base64) =
                key.strip_suffix("_base64").map_or((&*key, false), |it| (it, true));
            let form = NAME_KEYS.iter().find(|(_, known)| *known == stem).map(|&(form, _)| form);
            let is_known =
                form.is_some() || matches!(&*key, "mtime_ns" | "verified" | "retired" | "held");
            let algorithm = if is_known { None } else { key.parse::<Checksum>().ok() };
            if !is_known && algorithm.is_none() {
                (draft.layout, _) = (None, map.next_value::<IgnoredAny>()?);
                continue;
            }
            let Text(text) = map.next_value()?;
            match (&*key, algorithm, form) {
                (_, Some(algorithm), _) => match Value::parse_as(text.as_bytes(), algorithm) {
                    Some(value) => draft.digests.push((Some(algorithm), value)),
                    None => is_sound = false,
                },
                (.., Some(_)) if is_base64 => bytes = Some(BASE64_STANDARD.decode(&*text)),
                // Beside a `path`, such a field is another program's, and must not hide the entry.
                (.., Some(form)) if !draft.name.is_empty() => {
                    draft.layout = None;
                    if form == Form::Exact {
                        (draft.name, draft.form) = (text.as_bytes().into(), form);
                    }
                }
                (.., Some(form)) => (draft.name, draft.form) = (text.as_bytes().into(), form),
                ("mtime_ns", ..) => draft.modified = text.parse().ok(),
                ("held", ..) => {
                    draft.upkeep.hold = Hold::LASTING.iter().find(|it| it.1 == text).map(|it| it.0);
                    draft.layout.take_if(|_| draft.upkeep.hold.is_none());
                }
                _ => match humantime::parse_rfc3339(&text) {
                    Ok(date) => draft.upkeep.date = nanoseconds(date),
                    Err(_) => draft.layout = None,
                },
            }
        }
        // Only we write these two fields, so a line that has one is ours whatever else it has.
        let is_ours = bytes.is_some() || draft.modified.is_some();
        let is_whole = is_sound && !draft.name.is_empty() && !draft.digests.is_empty();
        Ok(match bytes.transpose() {
            Ok(bytes) if is_whole && (is_ours || draft.layout.is_some()) => {
                Parsed::Entry(Draft { name: bytes.unwrap_or(draft.name), ..draft })
            }
            _ if is_ours => Parsed::Fault(Fault::Malformed),
            _ => Parsed::Json,
        })
    }
}
