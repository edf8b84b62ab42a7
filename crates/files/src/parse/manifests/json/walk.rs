//! Goes through a JSON document once, and gathers each object's fields.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::meaning::Walk;
use super::object::{Node, Object, is_digest};
use crate::parse::formats::has_extension;
use crate::parse::lines::MAX_LINE_LEN;
use crate::parse::manifests::heading::{Heading, Naming, Role};
use crate::parse::manifests::producers::Flag;
use crate::parse::manifests::{MAX_DEPTH, TOO_DEEP};

/// The most fields that are kept of one object.
const MAX_FIELDS: usize = 4096;

impl Walk<'_> {
    fn object<'de, A: MapAccess<'de>>(&mut self, mut map: A) -> Result<Object, A::Error> {
        let (start, mut metadata) = (self.reader.entries.len(), None);
        let mut object = Object { line: self.line.get(), ..Object::default() };
        while let Some(text) = map.next_key::<String>()? {
            let key = self.key(&text);
            let Heading { role, subject } = &key.heading;
            let above = self.path.last().and_then(Option::as_ref).map(|key| &key.heading);
            let is_in_files = above == Some(&Heading::new(Role::Name(Naming::File)));
            self.path.push(Some(key.clone()));
            match map.next_value_seed(&mut *self)? {
                Node::Object(inner) | Node::Array(inner) if self.skipped_key().is_some() => {
                    object.doubt = object.doubt.or(inner.doubt);
                }
                Node::Text(text) => {
                    let is_name = has_extension(key.text.as_bytes()) && !subject.is_empty()
                        || is_in_files && *role == Role::Other;
                    if is_name && is_digest(&text) {
                        object.doubt.get_or_insert_with(|| key.text.clone());
                    } else if object.fields.len() < MAX_FIELDS || *role != Role::Other {
                        object.fields.push((key, text));
                    }
                }
                Node::Object(inner) if *role == Role::Metadata && inner.entries.is_empty() => {
                    metadata = Some(inner)
                }
                Node::Object(inner) => {
                    self.add_member(&mut object, &key, inner).map_err(de::Error::custom)?
                }
                Node::Array(mut inner) => {
                    object.inherit(&mut inner);
                    object.fields.extend(inner.fields);
                }
            }
            self.path.pop();
            if object.fields.len() > 2 * MAX_FIELDS {
                return Err(de::Error::custom("an object has more fields than the limit of 4,096"));
            }
        }
        object.entries = start..self.reader.entries.len();
        if let Some(key) = self.skipped_key() {
            let doubt = object.doubt.take().or(object.is_like_file().then(|| key.text.clone()));
            return Ok(Object { doubt, ..Object::default() });
        }
        match metadata {
            Some(inner) if !object.entries.is_empty() && inner.is_like_file() => {
                object.doubt = Some("metadata".into());
            }
            Some(mut inner) if object.digest().is_none() && object.entries.is_empty() => {
                // Its own name comes first, unless that is only an address.
                let is_named = object.name().is_some_and(|(naming, _)| naming != Naming::Address);
                inner.fields.retain(|(key, _)| {
                    !(is_named && matches!(key.heading.role, Role::Name(_) | Role::Folder))
                });
                object.fields.extend(inner.fields);
            }
            // That of a whole page may say that another follows.
            Some(inner) => object.fields.extend(inner.fields.into_iter().filter(|(key, _)| {
                key.heading.role == Role::Flag(Flag::MorePages) && !object.entries.is_empty()
            })),
            None => {}
        }
        Ok(object)
    }

    fn array<'de, A: SeqAccess<'de>>(&mut self, mut seq: A) -> Result<Object, A::Error> {
        let above = self.path.last().cloned().flatten();
        let is_subfolders = above.as_ref().is_some_and(|key| key.heading.role == Role::Subfolders);
        let (mut array, mut texts) = (Object::default(), [false; 2]);
        // One record shows that the array is of files. Until then, the first object that may be one
        // of them waits, and stands for all such.
        let (mut has_files, mut waiting) = (false, None);
        let start = self.reader.entries.len();
        self.path.push(None);
        while let Some(node) = seq.next_element_seed(&mut *self)? {
            let line = self.line.get();
            match node {
                Node::Text(name) if is_subfolders => {
                    self.reader.outline.add_folder(line, name.as_bytes(), true)
                }
                Node::Object(inner) if is_subfolders => {
                    for (_, name) in inner.fields {
                        self.reader.outline.add_folder(line, name.as_bytes(), true);
                    }
                }
                Node::Text(text) => {
                    texts =
                        [texts[0] || has_extension(text.as_bytes()), texts[1] || is_digest(&text)];
                }
                Node::Array(mut inner) => array.inherit(&mut inner),
                Node::Object(mut inner)
                    if self.is_digests(&inner) && array.fields.len() < MAX_FIELDS =>
                {
                    array.inherit(&mut inner);
                    array.fields.extend(self.digests_of(inner));
                }
                Node::Object(mut inner) => {
                    let is_record = self.close(&mut inner, false).map_err(de::Error::custom)?;
                    has_files |= is_record;
                    if self.path.len() == 1 {
                        self.end_page(&inner);
                    }
                    array.inherit(&mut inner);
                    if !is_record
                        && inner.entries.is_empty()
                        && !self.note_if_file(&inner, has_files).map_err(de::Error::custom)?
                    {
                        waiting.get_or_insert(inner);
                    }
                }
            }
        }
        self.path.pop();
        if let (true, Some(first)) = (has_files, waiting) {
            self.note_if_file(&first, true).map_err(de::Error::custom)?;
        }
        // It may be a row, with a name and a digest.
        if texts == [true; 2] {
            let above = self.path.iter().flatten().next_back();
            array.doubt = Some(above.map_or("[]".into(), |key| key.text.clone()));
        }
        Ok(Object { entries: start..self.reader.entries.len(), ..array })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_> {
    type Value = Node;

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<Node, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Text(String::new()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Text(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Text(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Text(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Text(value.to_string()))
    }

    /// A text that is too long for a name or a digest becomes a NUL, which neither may have.
    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Text(if value.len() > MAX_LINE_LEN { "\0" } else { value }.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Node, A::Error> {
        if self.path.len() == MAX_DEPTH {
            return Err(de::Error::custom(TOO_DEEP));
        }
        self.object(map).map(Node::Object)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Node, A::Error> {
        if self.path.len() == MAX_DEPTH {
            return Err(de::Error::custom(TOO_DEEP));
        }
        self.array(seq).map(Node::Array)
    }
}
