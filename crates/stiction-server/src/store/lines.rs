//! A journal's file: a line that names the format, and then a line for each record, with its CRC-32 in front.

use serde::de::IgnoredAny;

const NAME: &str = "stiction-journal ";
pub(super) const HEAD: &str = "stiction-journal 1\n";

/// Eight hex digits and a space.
const CHECKSUM: usize = 9;

pub(super) fn encode(records: &[impl AsRef<str>]) -> String {
    let line = |record: &str| format!("{:08x} {record}\n", crc32fast::hash(record.as_bytes()));
    records.iter().map(|record| line(record.as_ref())).collect()
}

fn record(line: &[u8]) -> Option<&str> {
    let (checksum, record) = str::from_utf8(line).ok()?.split_once(' ')?;
    (u32::from_str_radix(checksum, 16) == Ok(crc32fast::hash(record.as_bytes()))).then_some(record)
}

/// Whether a whole record starts a line that goes on, as when the end of that line has been spoilt.
fn runs_on(line: &[u8]) -> bool {
    let mut values =
        serde_json::Deserializer::from_slice(line.get(CHECKSUM..).unwrap_or_default()).into_iter::<IgnoredAny>();
    let end = values.next().and_then(Result::ok).map(|_| CHECKSUM + values.byte_offset());
    end.is_some_and(|end| record(&line[..end]).is_some() && line[end..].contains(&b'\n'))
}

/// The records, and the bytes up to the end of the last. Only the last line can have been spoilt by a crash.
pub(super) fn decode(bytes: &[u8]) -> Result<(Vec<&str>, usize), String> {
    let Some(body) = bytes.strip_prefix(HEAD.as_bytes()) else {
        let cause = if bytes.starts_with(NAME.as_bytes()) {
            "the journal is from a newer release"
        } else {
            "this is not a journal"
        };
        return Err(format!("{cause}, or its first line is corrupt"));
    };
    let whole = |line| record(<[u8]>::strip_suffix(line, b"\n")?);
    let (mut records, mut length) = (Vec::new(), HEAD.len());
    let mut lines = body.split_inclusive(|byte| *byte == b'\n');
    while let Some(line) = lines.next() {
        match whole(line) {
            Some(record) => records.push(record),
            None if runs_on(line) || lines.next().is_some() => {
                return Err(format!(
                    "line {} of the journal is corrupt: its checksum does not match",
                    records.len() + 2
                ));
            }
            None => break,
        }
        length += line.len();
    }
    Ok((records, length))
}
