//! The vertices and faces of an OBJ file. Nothing else is read, so names and comments may be in any encoding.

use super::{Soup, lines, point};
use crate::error::InputError;
use crate::limits::{MAX_FACE_CORNERS, MAX_TRIANGLES, MAX_VERTICES};
use crate::scene::shape::too_many;
use crate::text::decode;

fn invalid(line: usize, cause: &str) -> InputError {
    InputError::new(format!("is not valid OBJ: in line {line}, {cause}"))
}

/// The index from 0 of a face's corner, such as `7/1/2`. One below zero counts back from the `count` of vertices so far.
fn corner(word: &str, count: usize) -> Option<usize> {
    let number: i64 = word.split('/').next()?.parse().ok()?;
    Some(usize::try_from(if number < 0 { count as i64 + number } else { number - 1 }).unwrap_or(usize::MAX))
}

pub(super) fn read(bytes: &[u8]) -> Result<Soup, InputError> {
    let (text, _) = decode(bytes);
    let mut lines = lines(&text).map(|(number, line)| (number, line.split('#').next().unwrap_or_default().trim()));
    let (mut points, mut faces, mut triangles) = (Vec::new(), Vec::<(usize, Vec<usize>)>::new(), 0);
    while let Some((number, line)) = lines.next() {
        let keyword = line.split_whitespace().next().unwrap_or_default();
        let ("v" | "V" | "f" | "F") = keyword else { continue };
        // A backslash joins only these to the next line. At the end of a comment or a name, it is part of a Windows path.
        let mut statement = line.to_owned();
        while statement.ends_with('\\') {
            statement.pop();
            statement.extend([" ", lines.next().map_or("", |(_, line)| line)]);
        }
        let words = statement.split_whitespace().skip(1);
        if keyword.eq_ignore_ascii_case("v") {
            points.push(point(words).ok_or_else(|| invalid(number, "a vertex is not three numbers"))?);
        } else {
            let face: Option<Vec<usize>> =
                words.take(MAX_FACE_CORNERS + 1).map(|word| corner(word, points.len())).collect();
            let face = face.ok_or_else(|| invalid(number, "a face is not a list of whole numbers"))?;
            if face.len() < 3 {
                return Err(invalid(number, "a face has fewer than three corners"));
            }
            triangles += face.len() - 2;
            faces.push((number, face));
        }
        if triangles > MAX_TRIANGLES {
            return Err(too_many(MAX_TRIANGLES, "triangles"));
        }
        // Before they are welded, there may be three for each triangle.
        if points.len() > 3 * MAX_VERTICES {
            return Err(too_many(MAX_VERTICES, "vertices"));
        }
    }
    let mut model = Soup::default();
    // A cloud of points for a hull has no faces.
    points.iter().filter(|_| faces.is_empty()).try_for_each(|point| model.add_face(&[*point]))?;
    for (number, face) in faces {
        let corners: Option<Vec<[f64; 3]>> = face.into_iter().map(|corner| points.get(corner).copied()).collect();
        model
            .add_face(&corners.ok_or_else(|| invalid(number, "a face names a vertex that the file does not have"))?)?;
    }
    Ok(model)
}
