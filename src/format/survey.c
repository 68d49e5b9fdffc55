/* Counts what a whole file holds. */
#include "format/block_coding.h"
#include "format/file.h"

static jet2k_status want_everything(void *visitor, Tile *tile, jet2k_report *report)
{
    (void)visitor, (void)report;
    for (size_t i = 0; i < tile->resolution_count; i++)
        want_precincts(tile, &tile->resolutions[0][i], tile->resolutions[0][i].precinct_cells);
    return JET2K_OK;
}

static void survey_grid(const BlockGrid *grid, int band_planes, jet2k_structure *structure)
{
    for (const Block *block = grid->blocks; block < grid->blocks + (size_t)grid->columns * grid->rows;
         block++) {
        BlockCoding coding = block_coding(block, band_planes, UINT32_MAX);
        structure->lossless &= coding.whole;
        if (coding.newest) ++*(block->coder == CODER_HT ? &structure->ht_blocks : &structure->classic_blocks);
    }
}

static void survey_tile(const Tile *tile, jet2k_structure *structure)
{
    structure->packets += tile->packet_count;
    structure->packet_lengths |= tile->packet_lengths.count > 0;
    for (size_t i = 0; i < tile->resolution_count; i++) {
        const Resolution *resolution = &tile->resolutions[0][i];
        const ComponentParameters *component = &tile->parameters.components[resolution->component];
        structure->lossless &= component->style->reversible;
        for (uint64_t p = 0; p < rect_area(resolution->precinct_cells); p++) {
            const Precinct *precinct = &resolution->precincts[p];
            structure->lossless &= precinct->layers_found > 0;
            for (int band = 0; precinct->grids && band < band_count(resolution); band++) {
                BandQuantiser quantiser =
                    band_quantiser(component, resolution->index, band_orientation(resolution, band));
                survey_grid(&precinct->grids[band], quantiser.planes, structure);
            }
        }
    }
}

static jet2k_status survey_tiles(File *file, Reader *reader, jet2k_structure *structure, jet2k_report *report)
{
    for (uint32_t index = 0; index < tile_count(&file->codestream); index++) {
        if (!file->scanned.tiles[index].count) continue;
        Tile *tile;
        TRY(jk_borrow_tile(file, index, UINT32_MAX, want_everything, NULL, reader, &tile, report));
        survey_tile(tile, structure);
        jk_return_tile(file, tile, true);
    }
    return JET2K_OK;
}

jet2k_status jk_survey_file(File *file, jet2k_structure *structure, jet2k_report *report)
{
    *structure = (jet2k_structure){0};
    TRY(jk_locate_tiles(file, true, report));
    structure->tile_parts = file->scanned.tile_part_count;
    structure->lossless = true;
    Reader reader = open_reader(&file->source, file->memory);
    jet2k_status status = survey_tiles(file, &reader, structure, report);
    close_reader(&reader);
    structure->lossless &= !report->status;
    return status;
}
