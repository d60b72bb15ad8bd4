//! The 39 storage image formats of desktop OpenGL: the one table that everything else reads.

use crate::{ImageFormat, Scalar};

/// What a format's codes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Floats of 32, 16, 11 or 10 bits.
    Float,
    /// Fractions from 0 to 1.
    Unorm,
    /// Fractions from -1 to 1.
    Snorm,
    /// Signed integers.
    Sint,
    /// Unsigned integers.
    Uint,
}

impl Class {
    /// The component that a shader sees.
    pub fn scalar(self) -> Scalar {
        match self {
            Class::Sint => Scalar::I32,
            Class::Uint => Scalar::U32,
            _ => Scalar::F32,
        }
    }
}

/// A storage image format.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// Its name in SPIR-V.
    pub spirv: ImageFormat,
    /// Its layout qualifier in GLSL.
    pub name: &'static str,
    /// OpenGL's internal format.
    pub gl: u32,
    /// The `VkFormat`.
    pub vulkan: u32,
    /// What its codes mean.
    pub class: Class,
    /// The width of each channel, from red in the lowest bits on.
    pub bits: &'static [u32],
    /// The format of core GLSL ES that holds it without loss. A core format is its own.
    pub carrier: ImageFormat,
}

macro_rules! formats {
    ($($spirv:ident $name:literal $gl:literal $vulkan:literal $class:ident $bits:tt $carrier:ident)*) => {
        /// Every format, in SPIR-V's order.
        pub static FORMATS: [Format; 39] = [$(Format {
            spirv: ImageFormat::$spirv,
            name: $name,
            gl: $gl,
            vulkan: $vulkan,
            class: Class::$class,
            bits: &$bits,
            carrier: ImageFormat::$carrier,
        }),*];
    };
}

formats! {
    Rgba32f       "rgba32f"         0x8814  109  Float  [32, 32, 32, 32]  Rgba32f
    Rgba16f       "rgba16f"         0x881A   97  Float  [16, 16, 16, 16]  Rgba16f
    R32f          "r32f"            0x822E  100  Float  [32]              R32f
    Rgba8         "rgba8"           0x8058   37  Unorm  [8, 8, 8, 8]      Rgba8
    Rgba8Snorm    "rgba8_snorm"     0x8F97   38  Snorm  [8, 8, 8, 8]      Rgba8Snorm
    Rg32f         "rg32f"           0x8230  103  Float  [32, 32]          Rgba32f
    Rg16f         "rg16f"           0x822F   83  Float  [16, 16]          Rgba16f
    R11fG11fB10f  "r11f_g11f_b10f"  0x8C3A  122  Float  [11, 11, 10]      Rgba16f
    R16f          "r16f"            0x822D   76  Float  [16]              Rgba16f
    Rgba16        "rgba16"          0x805B   91  Unorm  [16, 16, 16, 16]  Rgba16ui
    Rgb10A2       "rgb10_a2"        0x8059   64  Unorm  [10, 10, 10, 2]   Rgba16ui
    Rg16          "rg16"            0x822C   77  Unorm  [16, 16]          Rgba16ui
    Rg8           "rg8"             0x822B   16  Unorm  [8, 8]            Rgba8
    R16           "r16"             0x822A   70  Unorm  [16]              Rgba16ui
    R8            "r8"              0x8229    9  Unorm  [8]               Rgba8
    Rgba16Snorm   "rgba16_snorm"    0x8F9B   92  Snorm  [16, 16, 16, 16]  Rgba16ui
    Rg16Snorm     "rg16_snorm"      0x8F99   78  Snorm  [16, 16]          Rgba16ui
    Rg8Snorm      "rg8_snorm"       0x8F95   17  Snorm  [8, 8]            Rgba8Snorm
    R16Snorm      "r16_snorm"       0x8F98   71  Snorm  [16]              Rgba16ui
    R8Snorm       "r8_snorm"        0x8F94   10  Snorm  [8]               Rgba8Snorm
    Rgba32i       "rgba32i"         0x8D82  108  Sint   [32, 32, 32, 32]  Rgba32i
    Rgba16i       "rgba16i"         0x8D88   96  Sint   [16, 16, 16, 16]  Rgba16i
    Rgba8i        "rgba8i"          0x8D8E   42  Sint   [8, 8, 8, 8]      Rgba8i
    R32i          "r32i"            0x8235   99  Sint   [32]              R32i
    Rg32i         "rg32i"           0x823B  102  Sint   [32, 32]          Rgba32i
    Rg16i         "rg16i"           0x8239   82  Sint   [16, 16]          Rgba16i
    Rg8i          "rg8i"            0x8237   21  Sint   [8, 8]            Rgba8i
    R16i          "r16i"            0x8233   75  Sint   [16]              Rgba16i
    R8i           "r8i"             0x8231   14  Sint   [8]               Rgba8i
    Rgba32ui      "rgba32ui"        0x8D70  107  Uint   [32, 32, 32, 32]  Rgba32ui
    Rgba16ui      "rgba16ui"        0x8D76   95  Uint   [16, 16, 16, 16]  Rgba16ui
    Rgba8ui       "rgba8ui"         0x8D7C   41  Uint   [8, 8, 8, 8]      Rgba8ui
    R32ui         "r32ui"           0x8236   98  Uint   [32]              R32ui
    Rgb10a2ui     "rgb10_a2ui"      0x906F   68  Uint   [10, 10, 10, 2]   Rgba16ui
    Rg32ui        "rg32ui"          0x823C  101  Uint   [32, 32]          Rgba32ui
    Rg16ui        "rg16ui"          0x823A   81  Uint   [16, 16]          Rgba16ui
    Rg8ui         "rg8ui"           0x8238   20  Uint   [8, 8]            Rgba8ui
    R16ui         "r16ui"           0x8234   74  Uint   [16]              Rgba16ui
    R8ui          "r8ui"            0x8232   13  Uint   [8]               Rgba8ui
}

impl Format {
    /// The row for a format, unless it is `Unknown` or has 64-bit channels.
    #[inline]
    pub fn of(format: ImageFormat) -> Option<&'static Format> {
        FORMATS.get(format.0.checked_sub(1)? as usize)
    }

    /// The row for a layout qualifier.
    pub fn named(name: &str) -> Option<&'static Format> {
        FORMATS.iter().find(|format| format.name == name)
    }

    /// The row of its carrier.
    pub fn carrier(&self) -> &'static Format {
        &FORMATS[self.carrier.0 as usize - 1]
    }

    /// Whether GLSL ES has it.
    pub fn is_core(&self) -> bool {
        self.carrier == self.spirv
    }

    /// Whether its carrier holds integer codes where a shader expects fractions.
    pub fn travels_as_codes(&self) -> bool {
        self.class != self.carrier().class
    }

    /// The number of channels.
    pub fn channels(&self) -> u32 {
        self.bits.len() as u32
    }

    /// The size of a texel.
    pub fn bytes(&self) -> u32 {
        self.bits.iter().sum::<u32>() / 8
    }

    /// The width of a channel. One that it lacks counts as wide as its last.
    pub fn channel_bits(&self, channel: u32) -> u32 {
        self.bits[(channel as usize).min(self.bits.len() - 1)]
    }

    /// The greatest code of an integer or normalized channel.
    pub fn max_code(&self, channel: u32) -> u32 {
        u32::MAX >> (32 - self.channel_bits(channel) + u32::from(matches!(self.class, Class::Snorm | Class::Sint)))
    }
}

impl ImageFormat {
    /// Its layout qualifier in GLSL, unless it is `Unknown`.
    pub fn qualifier(self) -> Option<&'static str> {
        match self {
            ImageFormat::R64ui => Some("r64ui"),
            ImageFormat::R64i => Some("r64i"),
            _ => Format::of(self).map(|format| format.name),
        }
    }
}
