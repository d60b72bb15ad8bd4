#![no_main]

use hachure::pixel::{Conversion, Converter, Frame, Size};
use hachure_fuzz::watch;
use video::Video;

#[allow(dead_code, reason = "the command uses the rest of it")]
#[path = "../../crates/hachure-cli/src/media/y4m.rs"]
mod y4m;

#[allow(dead_code, reason = "the command uses the rest of it")]
#[path = "../../crates/hachure-cli/src/media/video.rs"]
mod video;

libfuzzer_sys::fuzz_target!(|input: &[u8]| watch(input, read));

/// Reads a stream, writes its header again, and converts its first frame.
fn read(mut stream: &[u8]) {
    if !y4m::is_start(&stream[..stream.len().min(y4m::START_LEN)]) {
        return;
    }
    let Ok(video) = Video::read(&mut stream) else { return };
    let Ok(shape) = video.frame.shape() else { return };
    assert!(y4m::format_for(video.frame.format).depth() >= video.frame.format.depth());
    assert_eq!(y4m::holds(video.frame.format), video.header().is_ok());
    if let Ok(header) = video.header() {
        // A header leaves out what a reader would assume.
        let resolved =
            |video: Video| Video { frame: Conversion::new(video.frame, video.frame).resolved().input, ..video };
        assert_eq!(resolved(Video::read(&mut header.as_bytes()).expect("our own header")), resolved(video));
    }
    let picture = Frame::new("rgba".parse().expect("a format"), Size::new(2, 2));
    assert!(
        video.converted_by(&Conversion::new(video.frame, picture)).expect("valid sizes").rate.seconds(1).is_finite()
    );
    if y4m::read_frame_header(&mut stream).is_ok()
        && let Some(frame) = stream.get(..shape.frame_bytes())
    {
        let mut conversion = Conversion::new(video.frame, picture);
        conversion.interlaced = video.is_interlaced();
        if let Ok(mut converter) = conversion.list().and_then(|list| Converter::with_threads(&list, 1)) {
            converter.convert_packed(frame, &mut [0; 16]).expect("a whole frame");
        }
    }
}
