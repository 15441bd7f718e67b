//! Bytes as text.

use std::borrow::Cow;

use crate::error::InputError;

/// UTF-8, or UTF-16 after a byte-order mark, with no mark left. The flag is set if U+FFFD stands for any bytes that are neither.
pub(crate) fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, is_malformed)
}

/// The text of a file or a request: UTF-8, or UTF-16 after a byte-order mark. An error calls it `name`, and gives the line.
pub fn decode_text<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, InputError> {
    match decode(bytes) {
        (text, false) => Ok(text),
        (text, true) => {
            let line = text.split(char::REPLACEMENT_CHARACTER).next().map(|sound| sound.split('\n').count());
            Err(InputError::new("is not UTF-8 text; save it as UTF-8").in_file(name, line))
        }
    }
}
