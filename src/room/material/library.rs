//! The materials that a room file can name.

use super::Material;

pub fn material_names() -> impl Iterator<Item = &'static str> {
    ["concrete"].into_iter()
}

impl Material {
    /// The library's material of this name.
    pub fn from_library(name: &str) -> Option<Self> {
        let absorption = [0.02, 0.03, 0.03, 0.03, 0.04, 0.07, 0.07, 0.07];
        (name == "concrete").then(|| Self { absorption, ..Self::uniform(name, 0.0, 0.1) })
    }
}
