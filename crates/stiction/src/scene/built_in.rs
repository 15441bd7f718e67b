//! The scene files that come with the engine.

macro_rules! scenes {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../scenes/", $name, ".toml")))),*]
    };
}

/// Each one's name and text.
pub(super) const SCENES: &[(&str, &str)] = scenes![];
