//! The triangles of an STL file, binary or text. Normals, which some programs leave as NaN, are not read.

use super::{Soup, lines, point};
use crate::error::InputError;
use crate::limits::MAX_TRIANGLES;
use crate::scene::shape::too_many;
use crate::text::decode;

/// A binary file has a header that ends with its count of triangles, and then a record for each.
const HEADER: usize = 84;
const RECORD: usize = 50;

fn invalid(cause: impl std::fmt::Display) -> InputError {
    InputError::new(format!("is not valid STL: {cause}"))
}

pub(super) fn read(bytes: &[u8]) -> Result<Soup, InputError> {
    // Many binary files start with "solid" too, but their count or their first record has a zero byte.
    let (start, _) = decode(&bytes[..bytes.len().min(4 * HEADER)]);
    let counted =
        bytes.get(HEADER - 4..).and_then(<[u8]>::first_chunk).map(|count| u32::from_le_bytes(*count) as usize);
    match counted.filter(|_| start.trim_end_matches('\0').contains('\0') && !start.contains("outer loop")) {
        Some(counted) => binary(&bytes[HEADER..], counted),
        None => text(&decode(bytes).0),
    }
}

fn binary(body: &[u8], counted: usize) -> Result<Soup, InputError> {
    let (records, _) = body.as_chunks::<RECORD>();
    if records.len() < counted {
        return Err(invalid(format_args!("it is cut short of the {counted} triangles that its header counts")));
    }
    let is_padding = |record: &[u8; RECORD]| record.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace());
    let count = counted + records[counted..].iter().rposition(|record| !is_padding(record)).map_or(0, |last| last + 1);
    if count > MAX_TRIANGLES {
        return Err(too_many(MAX_TRIANGLES, "triangles"));
    }
    let mut model = Soup::default();
    let read = records[..count].iter().try_for_each(|record| {
        let number = |place: usize| f64::from(f32::from_le_bytes(record.as_chunks().0[place]));
        model.add_face(&[3, 6, 9].map(|first| [0, 1, 2].map(|axis| number(first + axis))))
    });
    // Where the count is too low, only a closed surface shows that the file is whole.
    if count == counted || read.is_ok() && model.is_closed() {
        return read.map(|()| model);
    }
    Err(invalid(format_args!("its header counts {counted} triangles, and it is long enough for {count}")))
}

fn text(text: &str) -> Result<Soup, InputError> {
    let (mut model, mut corners, mut last) = (Soup::default(), Vec::new(), String::new());
    for (number, line) in lines(text).filter(|(_, line)| !line.trim().is_empty()) {
        let mut words = line.split_whitespace();
        let mut keyword = words.next().unwrap_or_default().to_ascii_lowercase();
        if keyword == "end" {
            keyword += &words.next().unwrap_or_default().to_ascii_lowercase();
        }
        let fault = |cause: &str| {
            let is_last = lines(text).all(|(later, line)| later <= number || line.trim().is_empty());
            invalid(if is_last { "it is cut short".to_owned() } else { format!("in line {number}, {cause}") })
        };
        match keyword.as_str() {
            name if name.starts_with("solid") || name.starts_with("endsolid") => {}
            _ if last.is_empty() => return Err(invalid("it is not binary, and does not start with \"solid\"")),
            // Some programs leave bytes after the end.
            _ if last.starts_with("endsolid") && !line.contains("facet") && !line.contains("vertex") => continue,
            "facet" | "outer" if line.contains("vertex") => return Err(fault("a vertex is not on a line of its own")),
            "vertex" => corners.push(point(words).ok_or_else(|| fault("a vertex is not three numbers"))?),
            "endloop" if corners.len() < 3 => return Err(fault("a facet has fewer than three vertices")),
            "endloop" => model.add_face(&std::mem::take(&mut corners))?,
            "facet" | "outer" | "endfacet" | "color" => {}
            _ => return Err(fault("the first word is none of the format's")),
        }
        if !corners.is_empty() && keyword != "vertex" {
            return Err(fault("a facet has no \"endloop\""));
        }
        last = keyword;
    }
    if last.starts_with("endsolid") || last.is_empty() || last == "endfacet" && model.is_closed() {
        return Ok(model);
    }
    Err(invalid("it is cut short: it has no \"endsolid\", and its surface is not closed"))
}
