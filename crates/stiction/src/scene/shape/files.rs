//! Which text may name a file of vertices, and where that file is looked for.
//!
//! Text from a server's clients goes through the same reader as a scene on disk. So no file is read unless the caller
//! has granted a folder, which it does for the length of one call on its own thread.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Shape;
use crate::error::InputError;
use crate::scene::check::fault;
use crate::scene::fields::{Fields, Read, number, text};
use crate::scene::tree::Node;

struct Grant {
    folder: PathBuf,
    /// By key, name and scale, so that a file that many bodies name is read once.
    known: HashMap<(&'static str, String, u64), Shape>,
}

thread_local! {
    static GRANT: RefCell<Option<Grant>> = const { RefCell::new(None) };
}

/// Runs `task`, in which shapes may name files from `folder` if there is one.
pub(in crate::scene) fn within<Output>(folder: Option<&Path>, task: impl FnOnce() -> Output) -> Output {
    /// It ends the grant even if the task panics.
    struct Revoke;
    impl Drop for Revoke {
        fn drop(&mut self) {
            GRANT.set(None);
        }
    }
    let _revoke = Revoke;
    GRANT.set(folder.map(|folder| Grant { folder: folder.to_owned(), known: HashMap::new() }));
    task()
}

/// The shape that `load` makes of the table `{ file, scale }` under `key`.
pub(super) fn read(node: &Node, key: &'static str, load: impl FnOnce(&Path, f64) -> Read<Shape>) -> Read<Shape> {
    let fields = Fields::of(node, &["file", "scale"])?;
    let (name, scale) = (fields.need("file", text)?, fields.get("scale", number)?.unwrap_or(1.0));
    // A value that was set after the scene was read has no place in its text, and may be a client's.
    let is_original = fields.need("file", Ok)?.offset.is_some();
    GRANT.with_borrow_mut(|grant| {
        let Some(Grant { folder, known }) = grant.as_mut().filter(|_| is_original) else {
            return fault("file", "only a scene that is read from a file can name another; give the vertices in place");
        };
        let entry = (key, name.clone(), scale.to_bits());
        if let Some(shape) = known.get(&entry) {
            return Ok(shape.clone());
        }
        let path = folder.join(name);
        let shape = load(&path, scale).map_err(|error| match error.field() {
            Some("scale") => error,
            _ => InputError::new(format!("{:?} {}", path.display().to_string(), error.message())).in_field("file"),
        })?;
        known.insert(entry, shape.clone());
        Ok(shape)
    })
}
