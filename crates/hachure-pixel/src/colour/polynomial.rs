//! Polynomials that stand in for curves. The coefficient of the highest power comes first.

/// The polynomial that meets a function at some nodes.
pub(crate) fn through(nodes: &[f64], function: impl Fn(f64) -> f64) -> Vec<f64> {
    // Newton's divided differences, and then the products of his form multiplied out.
    let mut differences = Vec::from_iter(nodes.iter().map(|&node| function(node)));
    for order in 1..nodes.len() {
        for at in (order..nodes.len()).rev() {
            differences[at] = (differences[at] - differences[at - 1]) / (nodes[at] - nodes[at - order]);
        }
    }
    nodes.iter().zip(differences).rev().fold(Vec::new(), |mut sum: Vec<f64>, (node, difference)| {
        sum.push(difference);
        (1..sum.len()).rev().for_each(|at| sum[at] -= node * sum[at - 1]);
        sum
    })
}

pub(crate) fn horner(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().fold(0.0, |sum, coefficient| sum * x + coefficient)
}
