//! A report inside a link's fragment: `1.` and then its JSON, deflated, in base64url.
//!
//! A link holds a report and nothing else, so opening one can neither set an endpoint nor start a run.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};

use crate::{Error, Result};

const VERSION: u32 = 1;
pub const MAX_INFLATED: usize = 16 << 20;
/// Room for a typical run, and still short enough to be one argument of a command.
pub const MAX_LENGTH: usize = 120_000;

pub(super) fn pack(json: &str) -> String {
    format!("{VERSION}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec(json.as_bytes(), 9)))
}

/// The part of a link that holds the report, or `None` if the file should be shared instead.
pub fn encode(json: &str) -> Option<String> {
    let packed = pack(json);
    (packed.len() <= MAX_LENGTH && json.len() <= MAX_INFLATED).then_some(packed)
}

/// The JSON in a whole link, or in what [`encode`] returned.
pub fn decode(link: &str) -> Result<Vec<u8>> {
    let damaged = || {
        let message = "This link is cut short or damaged. Ask for the whole link, or for the report's file.";
        Error::input("bad-link", message)
    };
    // Mail programs wrap long lines.
    let packed: String = link.rsplit(['#', '/', '=']).next().unwrap_or_default().split_whitespace().collect();
    let (version, payload) = packed.split_once('.').ok_or_else(damaged)?;
    if version.parse::<u32>().map_err(|_| damaged())? > VERSION {
        let message = format!(
            "This link has format version {version}, and this release reads up to {VERSION}. Upgrade loadbearing."
        );
        return Err(Error::input("newer-format", message));
    }
    let deflated = URL_SAFE_NO_PAD.decode(payload).map_err(|_| damaged())?;
    decompress_to_vec_with_limit(&deflated, MAX_INFLATED).map_err(|fault| match fault.status {
        TINFLStatus::HasMoreOutput => Error::input(
            "link-too-large",
            "This link unpacks to over the limit of 16 MiB. Ask for the report's file.",
        ),
        _ => damaged(),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn refuses_a_bomb_a_cut_link_and_a_newer_one() {
        let bomb = URL_SAFE_NO_PAD.encode(compress_to_vec(&vec![0; MAX_INFLATED + 1], 1));
        assert_eq!(decode(&format!("1.{bomb}")).unwrap_err().code, "link-too-large");
        let link = encode(&"a report ".repeat(50)).unwrap();
        assert_eq!(decode(&link[..link.len() - 4]).unwrap_err().code, "bad-link");
        assert_eq!(decode("2.AAAA").unwrap_err().code, "newer-format");
    }

    #[test]
    fn gives_no_link_that_is_too_long() {
        let noise: String = (0..4000).map(|n: u32| crate::document::sha256(n.to_le_bytes())).collect();
        assert_eq!(encode(&noise), None);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(64))]
        #[test]
        fn reads_what_it_writes(json in ".*") {
            let link = format!("https://example.com/app/#/report/{}\n", encode(&json).unwrap());
            prop_assert_eq!(decode(&link).unwrap(), json.into_bytes());
        }

        #[test]
        fn arbitrary_bytes_give_text_or_a_named_error(bytes: Vec<u8>) {
            if let Err(error) = decode(&format!("1.{}", URL_SAFE_NO_PAD.encode(bytes))) {
                prop_assert_eq!(error.code, "bad-link");
            }
        }
    }
}
