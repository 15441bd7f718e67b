//! Files load as people save them.

use crate::fixture::{JSON, Run, SLIDE, Saved, TOML, assert_has, assert_near, printed};

/// The crate, now named `body`, slides as far as ever in both forms of the scene.
#[track_caller]
fn assert_loads(body: &str, save: impl Fn(&str) -> Vec<u8>) {
    for (name, text) in [("scene.toml", TOML), ("scene.json", JSON)] {
        assert_near(Run::of(Saved::new(name, save(text)).path(), &[]).last().position(body).x, SLIDE, 1e-3);
    }
}

#[test]
fn with_a_byte_order_mark() {
    assert_loads("crate", |text| format!("\u{feff}{text}").into());
    assert_loads("crate", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect());
}

#[test]
fn with_any_line_ending() {
    assert_loads("crate", |text| text.replace('\n', "\r\n").into());
    assert_loads("crate", |text| text.replace('\n', "\r").into());
}

#[test]
fn with_whole_numbers() {
    assert_loads("crate", |text| text.replace(".0", "").into());
}

#[test]
fn in_any_letter_case() {
    assert_loads("CRATE", |text| text.to_uppercase().into());
}

#[test]
fn with_names_in_any_script() {
    for name in ["ящик", "木箱", "صندوق", "📦", "NaN to Infinity"] {
        assert_loads(name, |text| text.replace("crate", name).into());
        let file = Saved::new(&format!("{name}.toml"), TOML.replace("crate", name));
        assert_has(&printed(&["run", file.path()]), &format!("{name} on ground"));
    }
}
