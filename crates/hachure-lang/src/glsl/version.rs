//! Which version or extension of GLSL has which feature.

use super::extensions::{EXTENSIONS, is_unannounced};
use crate::feature::Feature::{self, *};
use crate::feature::Features;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Core,
    Compatibility,
    Es,
}

impl Profile {
    pub fn name(self) -> &'static str {
        ["core", "compatibility", "es"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u32,
    pub profile: Profile,
}

/// For a profile that has a feature in no version.
pub const NEVER: u32 = u32::MAX;

/// Each run of features with the desktop version and the ES version that brought them.
#[rustfmt::skip]
const HISTORY: &[(u32, u32, &[Feature])] = &[
    (110, 300, &[Derivatives, Textures3D, ShadowTextures, FragDepth]),
    (110, NEVER, &[Textures1D, RectangleTextures, RunTimeGlobals, OpenArrays, StructValues]),
    (120, 100, &[Invariant, MatrixFromMatrix]),
    (120, 300, &[NonSquareMatrices, FloatSuffix, ArrayValues, ArrayResults, ArrayLength, Centroid]),
    (120, NEVER, &[IntToFloat, UniformInitializers]),
    (130, 100, &[PrecisionQualifiers]),
    (130, 300, &[Unsigned, BitOperators, Switch, Interpolation, InOut, ModernMath, ModernTextures, ArrayTextures]),
    (130, NEVER, &[NoPerspective, ClipDistance]),
    (140, 300, &[Layouts, UniformBlocks, Inverse]),
    (140, 320, &[BufferTextures]),
    (150, 300, &[Determinant]),
    (150, 310, &[MultisampleTextures]),
    (150, 320, &[Geometry, StageBlocks, PrimitiveId]),
    (330, 300, &[Locations, BitCasts]),
    (400, 300, &[Packing]),
    (400, 310, &[BytePacking, BitFields, Gather]),
    (400, 320, &[Tessellation, SampleQualifier, Precise, Fma, InterpolateAt, SampleVariables, CubeArrayTextures, DynamicBlockIndexing]),
    (400, NEVER, &[Double, IntToUnsigned, Streams, QueryLod, Subroutines]),
    (410, 310, &[VaryingLocations]),
    (410, NEVER, &[Viewports]),
    (420, 300, &[ContinuedComments]),
    (420, 310, &[Bindings, AnyQualifierOrder, AtomicCounters, Images]),
    (420, NEVER, &[VectorLength, ScalarSwizzles, InitializerLists, RunTimeConstants]),
    (430, 310, &[ArraysOfArrays, StorageBlocks, Compute]),
    (430, NEVER, &[QueryLevels, OpenArrayLength]),
    (440, NEVER, &[EnhancedLayouts]),
    (450, 310, &[IntegerMix, HelperInvocation]),
    (450, NEVER, &[DerivativeControl, CullDistance, QuerySamples]),
    (NEVER, 320, &[BoundingBox, AdvancedBlending]),
    (460, NEVER, &[AtomicCounterOps, Vote, DrawParameters]),
];

impl Version {
    /// That of a source without `#version`.
    pub const DEFAULT: Version = Version { number: 110, profile: Profile::Compatibility };

    /// The version that the words after `#version` name.
    pub fn parse(number: &str, profile: Option<&str>) -> Option<Version> {
        let number = number.parse().ok()?;
        let profile = match (number, profile) {
            (100, None) | (300 | 310 | 320, Some("es")) => Profile::Es,
            (110 | 120 | 130 | 140, None) => Profile::Compatibility,
            (150 | 330 | 400 | 410 | 420 | 430 | 440 | 450 | 460, _) => match profile {
                None | Some("core") => Profile::Core,
                Some("compatibility") => Profile::Compatibility,
                _ => return None,
            },
            _ => return None,
        };
        Some(Version { number, profile })
    }

    /// The version that drivers take a number to mean, when the profile after it is wrong.
    pub fn guess(number: &str) -> Option<Version> {
        [Some("compatibility"), None, Some("es")].into_iter().find_map(|profile| Version::parse(number, profile))
    }

    pub fn is_es(self) -> bool {
        self.profile == Profile::Es
    }

    /// Whether it is at least this desktop version, or this ES version.
    pub fn is_from(self, desktop: u32, es: u32) -> bool {
        self.number >= if self.is_es() { es } else { desktop }
    }

    pub fn features(self) -> Features {
        let base = Features::of(&[DynamicIndexing, FreeLoops, Discard]);
        let until = [
            (420, 300, Legacy),
            (120, 300, NestedStructs),
            (120, 300, ConstantSequences),
            (NEVER, 300, LocalPrototypes),
            // The specification of ES 1.00 forbids these, but WebGL 1 has them and its shaders use them.
            (NEVER, 300, RunTimeGlobals),
        ];
        let lasting = until.iter().filter(|&&(desktop, es, _)| !self.is_from(desktop, es));
        let features = lasting.fold(base, |all, &(.., feature)| all.with(&[feature]));
        let features =
            if self.profile == Profile::Compatibility { features.with(&[Legacy, FixedFunction]) } else { features };
        HISTORY
            .iter()
            .filter(|&&(desktop, es, _)| self.is_from(desktop, es))
            .fold(features, |all, (.., more)| all.with(more))
    }

    /// Whether an extension's vendor serves this profile.
    pub fn offers(self, extension: &str) -> bool {
        let is_foreign = if self.is_es() {
            extension.starts_with("ARB") || extension.starts_with("AMD")
        } else {
            extension.starts_with("OES") || extension.starts_with("ANDROID")
        };
        !is_foreign
            && EXTENSIONS.get(extension).is_some_and(|features| features.first().is_none_or(|own| own.is_built()))
    }

    /// Says how a shader of this version can get a feature.
    pub fn explain(self, feature: Feature) -> Option<String> {
        let row = HISTORY.iter().find(|(.., features)| features.contains(&feature));
        let since =
            row.map(|&(desktop, es, _)| if self.is_es() { es } else { desktop }).filter(|&since| since != NEVER);
        let version = since.map(|since| format!("`#version {since}{}`", if self.is_es() { " es" } else { "" }));
        let fitting =
            EXTENSIONS.rows.iter().filter(|(name, features)| features.contains(&feature) && self.offers(name));
        let extension = fitting
            .min_by_key(|(name, features)| (is_unannounced(name), features.len()))
            .map(|(name, _)| format!("`#extension GL_{name} : enable`"));
        match (version, extension, feature) {
            (.., Legacy | FixedFunction) => Some("only old versions and the compatibility profile have it".to_owned()),
            (.., NestedStructs) => Some("define the inner struct first".to_owned()),
            (Some(version), Some(extension), _) => Some(format!("it needs {version} or {extension}")),
            (Some(way), None, _) | (None, Some(way), _) => Some(format!("it needs {way}")),
            (None, None, _) => {
                row.map(|_| format!("only {} has it", if self.is_es() { "desktop GLSL" } else { "GLSL ES" }))
            }
        }
    }
}
