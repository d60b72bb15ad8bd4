//! The conversion that the options ask for, and what its output says of itself.

use super::Convert;
use super::arguments::Resize;
use crate::media::{ColourChunks, Container, Ratio, Tags, Video, png_file, y4m};
use crate::report::Failure;
use hachure::pixel::{Conversion, Frame, Matrix, Primaries, Range, Siting, Transfer};

/// Whether the transfer or the primaries change.
fn converts_colour(Conversion { input, output, .. }: &Conversion) -> bool {
    (input.transfer, input.primaries) != (output.transfer, output.primaries)
}

impl Convert {
    /// What is written, unless options say otherwise. `input` is `video`'s frame as the options have corrected it.
    fn natural_output(&self, video: &Video, tags: &Tags, input: Frame, container: Container) -> Frame {
        let format = match (self.to, container) {
            (Some(format), _) => format,
            (None, Container::Png) => png_file::format_for(input.format),
            (None, Container::Y4m) => y4m::format_for(input.format),
            (None, Container::Raw) => input.format,
        };
        // A PNG can state a limited range only in the `cICP` that another has stated it in.
        let keeps_range = container != Container::Png || self.in_range.is_none() && !tags.colour.is_empty();
        if self.to.is_none() && format == input.format && keeps_range {
            return input;
        }
        let mut output = Frame::new(format, input.size);
        // What one header says of the range, another can say again.
        let is_range_stated = video.frame.range != Frame::new(input.format, input.size).range;
        if container == Container::Y4m && is_range_stated && format.model() == input.format.model() {
            output.range = input.range;
        }
        output
    }

    /// The conversion, resolved.
    pub(super) fn conversion(&self, video: &Video, tags: &Tags, container: Container) -> Result<Conversion, Failure> {
        let mut input = video.frame;
        input.matrix = self.matrix.unwrap_or(input.matrix);
        input.range = self.in_range.unwrap_or(input.range);
        input.siting = self.in_siting.unwrap_or(input.siting);
        input.transfer = self.in_transfer.unwrap_or(input.transfer);
        input.primaries = self.in_primaries.unwrap_or(input.primaries);
        let mut output = self.natural_output(video, tags, input, container);
        output.matrix = self.out_matrix.or(self.matrix).unwrap_or(Matrix::Auto);
        output.range = self.out_range.unwrap_or(output.range);
        output.siting = self.out_siting.unwrap_or(output.siting);
        (output.transfer, output.primaries) =
            (self.out_transfer.unwrap_or_default(), self.out_primaries.unwrap_or_default());

        let mut conversion = Conversion::new(input, output);
        (conversion.filter, conversion.chroma_filter) = (self.filter, self.chroma_filter);
        (conversion.dither, conversion.interlaced) = (self.dither, video.is_interlaced());
        (conversion.linear_light, conversion.tone_map, conversion.peak) = (self.linear_light, self.tonemap, self.peak);
        (conversion.orientation, conversion.crop) = (tags.orientation, self.crop);
        conversion.turn = self.rotate.unwrap_or_default().then(self.flip.unwrap_or_default());
        let pixel = video.aspect.terms().unwrap_or([1, 1]);
        let picture = match self.resize {
            None if let Some(bounds) = self.fit => conversion.size_within(bounds, pixel)?,
            None => conversion.view()?.size(),
            Some(Resize::Exactly(size)) => size,
            Some(Resize::Along(axis, length)) => conversion.size_keeping_shape(axis, length, pixel)?,
        };
        (conversion.picture, conversion.output.size) = (Some(picture), self.pad.unwrap_or(picture));
        conversion = conversion.resolved();
        if container == Container::Y4m && self.out_siting.is_none() && y4m::misplaces_chroma(&conversion.output) {
            conversion.output.siting = Siting::Left;
        }
        self.check_tags(&conversion, &tags.colour)?;
        Ok(conversion)
    }

    /// Whether the result depends on what the input's codes stand for.
    pub(super) fn needs_colours(&self) -> bool {
        self.out_transfer.is_some() || self.out_primaries.is_some() || self.linear_light
    }

    /// Refuses to guess at colours whose tags state something that hachure does not have.
    fn check_tags(&self, conversion: &Conversion, colour: &ColourChunks) -> Result<(), Failure> {
        let is_restated = self.out_primaries.is_some() || converts_colour(conversion);
        let transfer = colour.strange_transfer.filter(|_| self.in_transfer.is_none() && self.needs_colours());
        let primaries = colour.strange_primaries.filter(|_| self.in_primaries.is_none() && is_restated);
        let (tag, what, options) = match (transfer, primaries) {
            (None, None) => return Ok(()),
            (Some(tag), None) => (tag, "a transfer", "--in-transfer"),
            (None, Some(tag)) => (tag, "primaries", "--in-primaries"),
            (Some(tag), Some(_)) => (tag, "colours", "--in-transfer and --in-primaries"),
        };
        Err(Failure::Message(format!(
            "the input's {tag} states {what} that hachure cannot convert; name the nearest with {options}"
        )))
    }

    /// The tag that states colours which hachure does not have, unless options overrule it.
    pub(super) fn unknown_colours(&self, colour: &ColourChunks) -> Option<&'static str> {
        let transfer = colour.strange_transfer.filter(|_| self.in_transfer.is_none());
        transfer.or(colour.strange_primaries.filter(|_| self.in_primaries.is_none()))
    }

    /// The video that a conversion makes. It has a transfer and primaries only if something has stated them.
    pub(super) fn output_video(
        &self,
        video: &Video,
        colour: &ColourChunks,
        conversion: &Conversion,
    ) -> Result<Video, Failure> {
        let mut output = video.converted_by(conversion)?;
        if matches!(self.resize, Some(Resize::Along(..))) || self.fit.is_some() {
            output.aspect = Ratio::SQUARE;
        }
        let is_named =
            self.in_transfer.or(self.out_transfer).is_some() || self.in_primaries.or(self.out_primaries).is_some();
        let is_unstated =
            !is_named && (video.frame.transfer, video.frame.primaries) == (Transfer::Auto, Primaries::Auto);
        if is_unstated || self.unknown_colours(colour).is_some() {
            (output.frame.transfer, output.frame.primaries) = (Transfer::Auto, Primaries::Auto);
        }
        Ok(output)
    }

    /// What a PNG of the output says, and the warning for what is lost of the input's tags.
    pub(super) fn output_tags(
        &self,
        [input, output]: [&Video; 2],
        tags: &Tags,
        conversion: &Conversion,
    ) -> Result<(Tags, Option<&'static str>), Failure> {
        let (mut colour, named) = (tags.colour.clone(), conversion.input);
        let is_overruled = self.in_transfer.is_some() && named.transfer != input.frame.transfer
            || self.in_primaries.is_some() && named.primaries != input.frame.primaries;
        let stays_strange = self.unknown_colours(&colour).is_some();
        let is_stated = output.frame.transfer != Transfer::Auto;
        if converts_colour(conversion) || is_overruled && !stays_strange || colour.is_empty() && is_stated {
            colour = ColourChunks::for_frame(&conversion.output);
        } else if output.frame.range == Range::Limited && !colour.has_code_points() && !stays_strange {
            // No other chunk can state the range.
            colour = ColourChunks::for_frame(&output.frame);
        }
        let loss = colour.convert(&conversion.input, &conversion.output);
        let density = tags.density_after(conversion.view()?.turn, output.aspect);
        Ok((Tags { colour, density, ..Tags::default() }, loss))
    }
}
