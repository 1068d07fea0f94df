//! A scene's `output`: its format, its level, and what protects the ears.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::dsp::limiter::LimiterSettings;
use crate::files::json::{self, is_default};
use crate::space::OutputFormat;

/// The boost that a new insert allows, and that the editor's switch sets.
pub const USUAL_MAX_BOOST_DB: f32 = 6.0;
pub const MAX_BOOSTS_DB: RangeInclusive<f32> = 0.0..=60.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputEntry {
    #[serde(skip_serializing_if = "is_default")]
    pub format: OutputFormat,
    #[serde(skip_serializing_if = "is_default")]
    pub gain_db: f32,
    #[serde(skip_serializing_if = "is_default")]
    pub keep_level: bool,
    /// With `keep_level`: the most that nearness may raise a source over its dry level.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_boost_db: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headphone_eq: Option<PathBuf>,
    #[serde(with = "json::switchable", skip_serializing_if = "Option::is_none")]
    pub limiter: Option<LimiterSettings>,
}
