//! Makes the next level of a mipmap.

use crate::Texture;

/// A texture of half the size, rounded down. Each texel is the mean of the area that it covers.
pub fn halve(texture: &Texture) -> Texture {
    let ([width, height], rows) = (texture.size(), Vec::from_iter(texture.rows()));
    let (across, down) = (footprints(width), footprints(height));
    Texture::from_rows([across.len() as u32, down.len() as u32], |y, texels| {
        for (row, row_weight) in down[y].into_iter().filter(|&(_, weight)| weight > 0.0) {
            for (texel, columns) in texels.iter_mut().zip(&across) {
                for &(column, weight) in columns.iter().filter(|&&(_, weight)| weight > 0.0) {
                    texel
                        .iter_mut()
                        .zip(rows[row][column])
                        .for_each(|(sum, part)| *sum += part * (weight * row_weight));
                }
            }
        }
    })
}

/// For each texel along an axis of the smaller level, the texels that it covers with their weights.
fn footprints(len: u32) -> Vec<[(usize, f32); 3]> {
    let (half, whole) = (len as usize / 2, len as f32);
    let weights = |index: usize| match len {
        1 => [1.0, 0.0, 0.0],
        _ if len.is_multiple_of(2) => [0.5, 0.5, 0.0],
        _ => [half - index, half, index + 1].map(|share| share as f32 / whole),
    };
    (0..half.max(1)).map(|index| std::array::from_fn(|step| (2 * index + step, weights(index)[step]))).collect()
}
