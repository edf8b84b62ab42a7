//! The fields that mean something special in what some program writes. To read another program's
//! listings, add its fields to this table.

use abreast::Algorithm::Sha256;

use super::heading::Role;
use crate::Checksum;

/// A field whose value says yes or no about its record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flag {
    /// Whether it is the object's current version. This flag is set if it says no.
    Current,
    /// The same from a store that leaves the field empty for old versions.
    OnlyCurrent,
    Deleted,
    /// Whether the object is encrypted in a way that makes its ETag no digest.
    Encryption,
    /// Whether another page of the listing follows. Its value may be that page's token.
    MorePages,
    /// The token that this page was asked for with, if it is not the first.
    LaterPage,
}

impl Flag {
    pub fn is_set_by(self, value: &[u8]) -> bool {
        let is_any =
            |words: &[&str]| words.iter().any(|it| value.eq_ignore_ascii_case(it.as_bytes()));
        match self {
            Self::Current => is_any(&["false", "no", "0"]),
            Self::OnlyCurrent => is_any(&["false", ""]),
            // It may be the time of the deletion. No other text must make a file go unchecked.
            Self::Deleted => {
                is_any(&["true", "yes", "1"]) || matches!(value, [b'2', b'0', _, _, b'-', ..])
            }
            // S3's own keys, which every bucket has, leave the ETag as it is.
            Self::Encryption => !is_any(&["", "aes256", "sse-s3", "not-sse"]),
            _ => !is_any(&["", "false", "no", "0"]),
        }
    }
}

/// Each role with the keys that have it, in lower case and with only their letters and digits.
/// A key within an object of [details](Role::Details) may have that object's key before it.
const FIELDS: [(Role, &str); 17] = [
    // rclone, Hugging Face, `tree` and many others
    (Role::Kind, "isdir isdirectory isfolder type filetype"),
    // Dataverse
    (Role::Folder, "directorylabel"),
    // Hugging Face
    (Role::Digest(Some(Checksum::Hash(Sha256))), "lfsoid"),
    // Azure and Hugging Face
    (Role::Details, "properties contentsettings settings lfs"),
    // S3, Google Cloud Storage and Azure, from here on
    (Role::Metadata, "metadata usermetadata custommetadata customfields"),
    (Role::Version, "versionid generation"),
    (Role::Flag(Flag::Current), "islatest"),
    (Role::Flag(Flag::OnlyCurrent), "iscurrentversion"),
    (Role::Flag(Flag::Deleted), "isdeletemarker deletemarker deleted timedeleted noncurrenttime"),
    (
        Role::Flag(Flag::Encryption),
        "serversideencryption encryptionstatus ssekmskeyid ssecustomerkeymd5",
    ),
    (Role::PartCount, "partscount"),
    (Role::Subfolders, "commonprefixes prefixes"),
    (
        Role::Flag(Flag::MorePages),
        "istruncated hasmore nexttoken nextpagetoken nextmarker nextkeymarker \
         nextcontinuationtoken nextlink odatanextlink next nextcursor nextfilename",
    ),
    (Role::Flag(Flag::LaterPage), "continuationtoken marker"),
    (Role::NoFiles, "deletemarkers acl grants owner tags tagset objectparts customerencryption"),
    // Data packages, figshare, Zenodo and other catalogues
    (Role::NoFiles, "author authors creator creators contributors maintainers publisher funding"),
    (Role::NoFiles, "license licenses licence licences categories keywords commit lastcommit"),
];

/// The role of the key that has these `letters`, if it is a special one.
pub fn role_of(letters: &str) -> Option<Role> {
    let row = FIELDS.iter().find(|(_, keys)| keys.split_whitespace().any(|key| key == letters));
    row.map(|&(role, _)| role)
}
