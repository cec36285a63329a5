//! Writes a drawing as a PDF of one page, to include in a paper. Its text stays text, which can be
//! searched and copied, and the glyphs that it uses are embedded.

use std::collections::BTreeSet;
use std::io;

use miniz_oxide::deflate::compress_to_vec_zlib;
use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;

use super::{Area, Colour, Drawing, Point, Shape, font};

const FONT: Name = Name(b"F");
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// The width of the outline that hides the seams which viewers leave between tiles.
const SEAM: f32 = 0.3;
const COMPRESSION: u8 = 6;

impl Drawing {
    pub fn pdf(&self) -> io::Result<Vec<u8>> {
        let [width, height] = self.size.map(|length| length as f32);
        let mut painter = Painter {
            content: Content::new(),
            glyphs: GlyphRemapper::new(),
            opacities: BTreeSet::new(),
        };
        // A PDF's y runs upwards.
        painter.content.transform([1.0, 0.0, 0.0, -1.0, 0.0, height]);
        painter.content.set_line_join(LineJoinStyle::RoundJoin).save_state();
        painter.trace(&[self.frame.corners()], true).clip_nonzero().end_path();
        self.clipped.iter().for_each(|shape| painter.paint(shape));
        painter.content.restore_state();
        self.shapes.iter().for_each(|shape| painter.paint(shape));

        let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
        // Older releases of pdfTeX warn of any later version.
        pdf.set_version(1, 5);
        let [catalog, pages, page, content] = [(); 4].map(|()| next.bump());
        let font = embed_font(&mut pdf, &mut next, &painter.glyphs, self.characters().collect())?;
        pdf.catalog(catalog).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        let mut page = pdf.page(page);
        page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(content);
        let mut resources = page.resources();
        resources.fonts().pair(FONT, font);
        let mut states = resources.ext_g_states();
        for percent in painter.opacities {
            let state = states.insert(Name(opacity_name(percent).as_bytes()));
            state
                .start::<pdf_writer::writers::ExtGraphicsState>()
                .non_stroking_alpha(f32::from(percent) / 100.0);
        }
        states.finish();
        resources.finish();
        page.finish();
        add_stream(&mut pdf, content, &painter.content.finish());
        Ok(pdf.finish())
    }
}

/// The page's content so far, and the resources that it uses.
struct Painter {
    content: Content,
    glyphs: GlyphRemapper,
    /// In percent.
    opacities: BTreeSet<u8>,
}

impl Painter {
    fn paint(&mut self, shape: &Shape) {
        self.content.save_state();
        match shape {
            Shape::Fill { polygons, colour, opacity } => {
                let percent = (opacity * 100.0).round() as u8;
                self.opacities.insert(percent);
                self.set_colour(*colour).set_parameters(Name(opacity_name(percent).as_bytes()));
                self.trace(polygons, true).fill_nonzero();
            }
            Shape::Tiles { areas, colour } => {
                self.set_colour(*colour).set_line_width(SEAM);
                let outlines: Vec<_> = areas.iter().map(Area::corners).collect();
                self.trace(&outlines, true).fill_nonzero_and_stroke();
            }
            Shape::Stroke { lines, pen } => {
                let dashes = pen.dashes.into_iter().flatten().map(|length| length as f32);
                self.set_colour(pen.colour).set_line_width(pen.width as f32);
                self.content.set_dash_pattern(dashes, 0.0);
                self.trace(lines, false).stroke();
            }
            Shape::Text(text) => {
                let ([x, y], [dx, dy]) = text.baseline();
                let glyphs = text.content.chars().map(|it| self.glyphs.remap(font::glyph(it).0));
                let codes: Vec<u8> = glyphs.flat_map(u16::to_be_bytes).collect();
                self.content.begin_text().set_font(FONT, text.size as f32);
                self.content.set_text_matrix([dx, dy, dy, -dx, x, y].map(|entry| entry as f32));
                self.content.show(Str(&codes)).end_text();
            }
        }
        self.content.restore_state();
    }

    fn set_colour(&mut self, colour: Colour) -> &mut Content {
        let [red, green, blue] = colour.map(|channel| f32::from(channel) / 255.0);
        self.content.set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue)
    }

    fn trace(&mut self, lines: &[Vec<Point>], is_closed: bool) -> &mut Content {
        for line in lines {
            for (step, &[x, y]) in line.iter().enumerate() {
                let go = if step == 0 { Content::move_to } else { Content::line_to };
                go(&mut self.content, x as f32, y as f32);
            }
            if is_closed {
                self.content.close_path();
            }
        }
        &mut self.content
    }
}

fn opacity_name(percent: u8) -> String {
    format!("O{percent}")
}

fn add_stream(pdf: &mut Pdf, id: Ref, bytes: &[u8]) {
    pdf.stream(id, &compress_to_vec_zlib(bytes, COMPRESSION)).filter(Filter::FlateDecode);
}

/// Embeds the `glyphs` of the font, and says which of `characters` each stands for.
fn embed_font(
    pdf: &mut Pdf,
    next: &mut Ref,
    glyphs: &GlyphRemapper,
    characters: BTreeSet<char>,
) -> io::Result<Ref> {
    let [font, descendant, descriptor, file, to_unicode] = [(); 5].map(|()| next.bump());
    let subset = subsetter::subset(dejavu::sans::regular(), 0, glyphs).map_err(io::Error::other)?;
    add_stream(pdf, file, &subset);
    // A subset's name starts with six capitals that tell it from the others in a document.
    let hash = crc32fast::hash(&subset);
    let tag: String = (0..6).map(|at| char::from(b'A' + (hash >> (4 * at) & 15) as u8)).collect();
    let name = format!("{tag}+DejaVuSans");
    let name = Name(name.as_bytes());

    let face = &*font::FACE;
    let per_mille = |units: i16| 1000.0 * font::in_ems(units) as f32;
    pdf.type0_font(font)
        .base_font(name)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(descendant)
        .to_unicode(to_unicode);
    let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
    let mut cid = pdf.cid_font(descendant);
    cid.subtype(CidFontType::Type2).base_font(name).system_info(IDENTITY);
    cid.font_descriptor(descriptor).cid_to_gid_map_predefined(Name(b"Identity"));
    let mut widths = cid.default_width(1000.0).widths();
    for character in characters.into_iter().filter(|&character| font::has(character)) {
        let code = glyphs.get(font::glyph(character).0).expect("the character was painted");
        widths.consecutive(code, [1000.0 * font::advance(character) as f32]);
        map.pair(code, character);
    }
    widths.finish();
    cid.finish();
    pdf.cmap(to_unicode, &map.finish());

    let bounds = face.global_bounding_box();
    let [left, bottom, right, top] =
        [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(per_mille);
    pdf.font_descriptor(descriptor)
        .name(name)
        .flags(FontFlags::SYMBOLIC)
        .bbox(Rect::new(left, bottom, right, top))
        .italic_angle(0.0)
        .ascent(per_mille(face.ascender()))
        .descent(per_mille(face.descender()))
        .cap_height(per_mille(face.capital_height().unwrap_or(face.ascender())))
        .stem_v(0.0)
        .font_file2(file);
    Ok(font)
}
