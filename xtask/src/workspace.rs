//! What Cargo knows of a workspace's published crates.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use xshell::{Shell, cmd};

pub struct Workspace {
    pub root: PathBuf,
    /// Where Cargo builds.
    pub target: PathBuf,
    pub crates: Vec<Crate>,
}

pub struct Crate {
    pub name: String,
    pub version: String,
    pub features: Vec<String>,
    pub is_library: bool,
    /// Each with its name and its main file.
    pub examples: Vec<(String, PathBuf)>,
}

impl Workspace {
    pub fn at(root: &Path) -> Result<Self> {
        let shell = Shell::new()?;
        shell.change_dir(root);
        let metadata = cmd!(shell, "cargo metadata --no-deps --format-version 1").read()?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let published = list(&metadata["packages"]).filter(|it| it["publish"].is_null());
        let target = text(&metadata["target_directory"]).into();
        Ok(Self { root: root.into(), target, crates: published.map(Crate::new).collect() })
    }

    pub fn libraries(&self) -> impl Iterator<Item = &Crate> {
        self.crates.iter().filter(|it| it.is_library)
    }

    pub fn shell(&self) -> Result<Shell> {
        let shell = Shell::new()?;
        shell.change_dir(&self.root);
        Ok(shell)
    }

    /// A shell in which a stable Cargo takes unstable options. Build scripts notice that, so it
    /// builds apart from the tests.
    pub fn unstable_shell(&self) -> Result<Shell> {
        let shell = self.shell()?;
        shell.set_var("RUSTC_BOOTSTRAP", "1");
        shell.set_var("CARGO_TARGET_DIR", self.unstable_target());
        Ok(shell)
    }

    pub fn unstable_target(&self) -> PathBuf {
        self.target.join("unstable")
    }
}

impl Crate {
    fn new(package: &Value) -> Self {
        let targets = |kind| list(&package["targets"]).filter(move |it| it["kind"][0] == kind);
        let features = package["features"].as_object().into_iter().flat_map(|it| it.keys());
        Self {
            name: text(&package["name"]),
            version: text(&package["version"]),
            features: features.cloned().collect(),
            is_library: targets("lib").next().is_some(),
            examples: (targets("example"))
                .map(|it| (text(&it["name"]), text(&it["src_path"]).into()))
                .collect(),
        }
    }

    /// Its name in Rust code.
    pub fn identifier(&self) -> String {
        self.name.replace('-', "_")
    }
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
