//! The uniforms that a host of effects is expected to set by itself.

use super::conventions::{KEEPS_ALPHA, TARGET_SIZE};
use serde::Serialize;

/// What a uniform stands for, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Role {
    /// The picture's width and height in pixels. A third number is 1.
    Resolution,
    /// The seconds since the start.
    Time,
    /// The seconds that one frame lasts.
    TimeDelta,
    /// The frames in a second.
    FrameRate,
    /// The number of the frame, from 0.
    Frame,
    /// The pointer's position in pixels, counted from the effect's origin.
    Mouse,
    /// The year, the month from 0, the day from 1, and the seconds since midnight.
    Date,
    /// The seconds that each of four children has played.
    ChannelTime,
    /// The samples in a second of sound.
    SampleRate,
    /// Whether a Shadertoy effect's alpha is kept, as it is in a pass that another one reads.
    KeepsAlpha,
}

/// Each role with its names, and the least and the most numbers that such a uniform has.
const ROLES: &[(Role, &[&str], [usize; 2])] = &[
    (
        Role::Resolution,
        &["resolution", "iResolution", "uResolution", "u_resolution", "uSize", "u_size", TARGET_SIZE],
        [2, 3],
    ),
    (Role::Time, &["time", "iTime", "uTime", "u_time", "iGlobalTime"], [1, 1]),
    (Role::TimeDelta, &["iTimeDelta", "u_delta"], [1, 1]),
    (Role::FrameRate, &["iFrameRate"], [1, 1]),
    (Role::Frame, &["iFrame", "u_frame"], [1, 1]),
    (Role::Mouse, &["iMouse", "uMouse", "u_mouse"], [2, 4]),
    (Role::Date, &["iDate", "u_date"], [4, 4]),
    (Role::ChannelTime, &["iChannelTime"], [4, 4]),
    (Role::SampleRate, &["iSampleRate"], [1, 1]),
    (Role::KeepsAlpha, &[KEEPS_ALPHA], [1, 1]),
];

impl Role {
    /// The role of a uniform with this name, if it has one.
    pub fn of(name: &str) -> Option<Role> {
        ROLES.iter().find(|(_, names, _)| names.contains(&name)).map(|&(role, ..)| role)
    }

    /// Whether a uniform of so many numbers can have this role. A `float uSize` is no resolution.
    pub fn fits(self, count: usize) -> bool {
        ROLES.iter().any(|&(role, _, [least, most])| role == self && (least..=most).contains(&count))
    }
}
