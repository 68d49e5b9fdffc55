#include "rows.h"

enum { NAME_WIDTH = 30, CELL_WIDTH = 9 };

static void print_headings(FILE *out, const Row *row)
{
    fprintf(out, "| %-*s |", NAME_WIDTH, "case");
    for (size_t i = 0; i < row->count; i++) fprintf(out, " %*s |", CELL_WIDTH, row->headings[i]);
    fputs("\n| --- |", out);
    for (size_t i = 0; i < row->count; i++) fputs(" ---: |", out);
    fputc('\n', out);
}

void print_row(Rows *rows, const char *name, const Row *row)
{
    if (!rows->count++) print_headings(rows->out, row);
    fprintf(rows->out, "| %-*s |", NAME_WIDTH, name);
    for (size_t i = 0; i < row->count; i++)
        if (row->cells[i] > 0)
            fprintf(rows->out, " %*.4g |", CELL_WIDTH, row->cells[i]);
        else
            fprintf(rows->out, " %*s |", CELL_WIDTH, "");
    fputc('\n', rows->out);
}
