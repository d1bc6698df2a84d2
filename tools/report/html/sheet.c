#include "tools/report/html/sheet.h"

#include "tools/report/facets.h"

void section_open(sheet *page, const char *heading, const char *hint) {
    page->heading = heading;
    page->hint = hint;
    page->figures = 0;
}

bool section_overflows(const sheet *page) {
    return page->figures > SECTION_FIGURES_MAX;
}

void section_close(sheet *page) {
    if (!page->figures) return;
    fputs("</div>\n", page->out);
    if (section_overflows(page)) {
        fputs("<p class=hint>Further charts are left out. The tables have every result.</p>\n",
              page->out);
    }
    fputs("</section>\n", page->out);
}

bool figure_open(sheet *page, json_t *title, caveat_tally caveats) {
    FILE *out = page->out;
    page->figures++;
    if (section_overflows(page)) {
        json_decref(title);
        return false;
    }
    if (page->figures == 1) {
        fprintf(out, "<section><h2>%s</h2>\n<p class=hint>%s</p>\n<div class=figures>\n",
                page->heading, page->hint);
    }
    fputs("<figure><figcaption>", out);
    put_new(title, XML, out);
    for (unsigned one = CAVEAT_EMULATED; one <= CAVEAT_SAME_HOST; one <<= 1) {
        if (!(caveats.any & one)) continue;
        fprintf(out, " <span class=caveat>%s%s</span>", caveats.all & one ? "" : "partly ",
                caveats_text(one));
    }
    fputs("</figcaption>\n", out);
    return true;
}

void figure_close(sheet *page) {
    fputs("</figure>\n", page->out);
}
