//! Options that describe frames.

use hachure::pixel::{Matrix, Size};

pub const MATRICES: &[(&str, Matrix)] =
    &[("bt601", Matrix::Bt601), ("bt709", Matrix::Bt709), ("bt2020", Matrix::Bt2020)];

pub fn parse_size(text: &str) -> Result<Size, String> {
    let length = |text: &str| text.parse().ok().filter(|length| (1..=Size::MAX).contains(length));
    let size = text.split_once('x').and_then(|(width, height)| Some(Size::new(length(width)?, length(height)?)));
    size.ok_or_else(|| format!("expected a width and a height from 1 to {}, such as 1920x1080", Size::MAX))
}
