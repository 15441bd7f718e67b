//! Compiles the Box3D sources that `boxddd-sys` ships, as Box3D's own release build would.
//!
//! That crate's build script leaves assertions on and stops at -O2, which would make the peer slower than it is.
//! `CFLAGS` in a `.cargo/config.toml` would mend that only when cargo is run from this directory.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=Cargo.lock");
    let packages = packages()?;
    let field = |name: &str, field: &str| {
        let package = packages.iter().find(|package| package["name"] == name);
        package.and_then(|package| package[field].as_str()).ok_or(format!("cargo gives no {field} for {name}"))
    };
    println!("cargo::rustc-env=RAPIER_VERSION={}", field("rapier3d", "version")?);
    println!("cargo::rustc-env=BOXDDD_VERSION={}", field("boxddd-sys", "version")?);

    let root = Path::new(field("boxddd-sys", "manifest_path")?).with_file_name("third-party").join("box3d");
    let mut sources: Vec<PathBuf> =
        fs::read_dir(root.join("src"))?.map(|entry| entry.map(|entry| entry.path())).collect::<Result<_, _>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();
    cc::Build::new()
        .files(sources)
        .includes([root.join("include"), root.join("src")])
        .std("gnu17")
        .define("NDEBUG", None)
        .flag_if_supported("-ffp-contract=off")
        .warnings(false)
        .compile("box3d");
    Ok(())
}

fn packages() -> Result<Vec<Value>, Box<dyn Error>> {
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--format-version", "1", "--locked", "--filter-platform", &env::var("TARGET")?])
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let mut metadata: Value = serde_json::from_slice(&output.stdout)?;
    Ok(serde_json::from_value(metadata["packages"].take())?)
}
