//! Image scaling.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};

/// Width and height.
type Size = (usize, usize);

/// Returns `None` if `pixels` is too short for `from`.
pub fn resize<P: PixelTrait>(pixels: &[u8], from: Size, to: Size, filter: FilterType) -> Option<Vec<u8>> {
    let source = TypedImageRef::<P>::from_buffer(from.0 as u32, from.1 as u32, pixels).ok()?;
    let mut resized = vec![0; to.0 * to.1 * P::size()];
    let mut target = TypedImage::<P>::from_buffer(to.0 as u32, to.1 as u32, &mut resized).ok()?;
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter));
    Resizer::new().resize_typed(&source, &mut target, &options).ok()?;
    Some(resized)
}
