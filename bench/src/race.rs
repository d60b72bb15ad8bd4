//! The stopwatch.

use std::hint::black_box;
use std::time::Instant;

use crate::Arguments;

/// The times of a race.
pub struct Outcome {
    /// The name of each case that both sides finish, with our seconds and the peer's.
    pub times: Vec<(String, f64, f64)>,
    /// The cases that the peer finishes and hachure does not.
    pub refused: Vec<String>,
    /// How many of the cases with the worst ratios are listed.
    pub worst: usize,
}

/// The time that some work takes, dropping its result included.
pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    drop(black_box(work()));
    start.elapsed().as_secs_f64()
}

/// The middle one of some numbers.
pub fn median(numbers: impl IntoIterator<Item = f64>) -> f64 {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len() / 2).copied().unwrap_or(f64::NAN)
}

/// Times two sides over named cases. Each returns its product, or `None` if it cannot do that case.
///
/// A first pass warms both up. The sides then take turns at passing over all cases, as an application would that loads
/// its shaders, so that neither meets the same input twice in a row. A case's time is its median over the rounds.
pub fn race<'a, C, A, B>(
    arguments: &Arguments,
    cases: impl IntoIterator<Item = (&'a str, C)>,
    mut ours: impl FnMut(&C) -> Option<A>,
    mut peer: impl FnMut(&C) -> Option<B>,
) -> Outcome {
    let (cases, refused): (Vec<_>, Vec<_>) =
        cases.into_iter().filter(|(_, case)| peer(case).is_some()).partition(|(_, case)| ours(case).is_some());
    let mut samples = vec![(Vec::new(), Vec::new()); cases.len()];
    for _ in 0..arguments.rounds {
        cases.iter().zip(&mut samples).for_each(|((_, case), times)| times.0.push(seconds(|| ours(case))));
        cases.iter().zip(&mut samples).for_each(|((_, case), times)| times.1.push(seconds(|| peer(case))));
    }
    Outcome {
        times: cases.iter().zip(samples).map(|((name, _), (a, b))| (name.to_string(), median(a), median(b))).collect(),
        refused: refused.iter().map(|(name, _)| name.to_string()).collect(),
        worst: arguments.worst,
    }
}

impl Outcome {
    /// Prints the head of the table whose rows [`print`](Self::print) gives.
    pub fn print_header() {
        println!("| job | peer | cases | median: hachure | peer | ratio | total: hachure | peer | ratio |");
        println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    }

    /// Prints a row. The refused and the worst cases go to standard error.
    pub fn print(&self, job: &str, peer: &str) {
        let (ours, theirs) = (self.times.iter().map(|time| time.1), self.times.iter().map(|time| time.2));
        let (our_median, their_median) = (median(ours.clone()) * 1e6, median(theirs.clone()) * 1e6);
        let (our_total, their_total) = (ours.sum::<f64>() * 1e3, theirs.sum::<f64>() * 1e3);
        println!(
            "| {job} | {peer} | {} | {our_median:.1} µs | {their_median:.1} µs | {:.1} \
             | {our_total:.1} ms | {their_total:.1} ms | {:.1} |",
            self.times.len(),
            their_median / our_median,
            their_total / our_total,
        );
        if let [first, ..] = &self.refused[..] {
            eprintln!("  left out: {} cases that hachure refuses, such as {first}", self.refused.len());
        }
        let mut times = Vec::from_iter(&self.times);
        times.sort_by(|a, b| (a.2 / a.1).total_cmp(&(b.2 / b.1)));
        for (name, ours, theirs) in times.into_iter().take(self.worst) {
            eprintln!("  {:6.2} = {:9.1} µs / {:9.1} µs  {name}", theirs / ours, theirs * 1e6, ours * 1e6);
        }
    }
}
