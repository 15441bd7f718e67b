//! The scene files that come with the engine.

macro_rules! scenes {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../scenes/", $name, ".toml")))),*]
    };
}

/// Each one's name and text.
pub(super) const SCENES: &[(&str, &str)] = scenes![
    "1-impulse",
    "1-weak-shove",
    "1-hard-shove",
    "2-tilting-slope",
    "2-slope",
    "3-coasting-rougher",
    "3-coasting-slicker",
    "3-driven-rougher",
    "3-driven-slicker",
    "3-coasting-rougher-oblique",
    "3-coasting-slicker-oblique",
    "3-driven-rougher-oblique",
    "3-driven-slicker-oblique",
    "4-knocked-off",
    "5-lower-weak",
    "5-lower-hard",
    "5-upper-weak",
    "5-upper-hard",
    "growing-push",
    "clamp",
    "books",
    "leaning-stack",
    "pyramid",
    "rolling",
    "spinning-disc",
    "stick-slip",
    "soft-bodies",
    "soft-contact",
    "chain",
    "cart",
    "gears",
    "magnets",
    "brake",
    "sounds",
    "air",
    "friction-laws",
    "table",
    "arch",
    "terrain",
    "playground",
    "car",
    "arm",
    "sorting",
];
