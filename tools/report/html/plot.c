#include "tools/report/html/plot.h"

#include <math.h>

#include "core/units.h"
#include "tools/report/grid.h"

enum { WIDTH = 440, HEIGHT = 270, LEFT = 70, RIGHT = 430, TOP = 10, BOTTOM = 228, INSET = 14 };
enum { X_TICKS_MAX = 8, Y_TICKS_MAX = 7, DOTS_MAX = 64 };

/* What lies outside is no measurement, and would leave the axes without bounds. */
#define Y_MIN 1e-12
#define Y_MAX 1e15

#define LONE_SPACING 0.04 /* of the width */

/* The ranges are in axis units: log2 of a size, or a step; log10 of a figure, or the figure. */
typedef struct frame {
    const plot_axes *axes;
    double x_low, x_high;
    double y_low, y_high;
    FILE *out;
    double lone_share; /* where the present line stands, if all points have the same x */
} frame;

bool plot_takes(const plot_axes *axes, double y) {
    return (y >= Y_MIN || (axes->linear && y == 0)) && y <= Y_MAX;
}

static bool has_interval(const frame *self, const plot_point *point) {
    return plot_takes(self->axes, point->y.low) && plot_takes(self->axes, point->y.high);
}

/* Size 0 stands one doubling below size 1. */
static double x_unit(const frame *self, uint64_t at) {
    return self->axes->steps ? (double)at : at ? log2((double)at) : -1;
}

static double y_unit(const frame *self, double y) {
    return self->axes->linear ? y : log10(y);
}

static double x_of(const frame *self, uint64_t at) {
    const double span = self->x_high - self->x_low;
    const double share = span > 0 ? (x_unit(self, at) - self->x_low) / span : self->lone_share;
    return LEFT + INSET + share * (RIGHT - LEFT - 2 * INSET);
}

static double y_of(const frame *self, double y) {
    return BOTTOM - (y_unit(self, y) - self->y_low) / (self->y_high - self->y_low) * (BOTTOM - TOP);
}

/* The series ..., 0.5, 1, 2, 5, 10, ..., in which 1 is number 0. */
static double round_number(int number) {
    static const double digits[] = {1, 2, 5};
    const int decade = (int)floor(number / 3.0);
    return digits[number - 3 * decade] * pow(10, decade);
}

/* The number of the first that is not below `value`. */
static int round_up(double value) {
    int number = 3 * (int)floor(log10(value));
    while (round_number(number) < value * (1 - 1e-9)) number++;
    return number;
}

static void take_in(frame *self, double y) {
    self->y_low = fmin(self->y_low, y);
    self->y_high = fmax(self->y_high, y);
}

static frame frame_around(const plot_axes *axes, const plot_line *lines, size_t count, FILE *out) {
    frame self = {axes, HUGE_VAL, -HUGE_VAL, HUGE_VAL, 0, out, 0.5};
    for (const plot_line *line = lines; line < lines + count; line++) {
        self.x_low = fmin(self.x_low, x_unit(&self, line->points[0].at));
        self.x_high = fmax(self.x_high, x_unit(&self, line->points[line->count - 1].at));
        for (const plot_point *point = line->points; point < line->points + line->count; point++) {
            take_in(&self, point->y.value);
            if (!has_interval(&self, point)) continue;
            take_in(&self, point->y.low);
            take_in(&self, point->y.high);
        }
    }
    return self;
}

/* A tick has at most two significant digits. */
static int decimals_for(double y) {
    int decimals = 0;
    while (fabs(y - round(y)) > 1e-6 * y) y *= 10, decimals++;
    return decimals;
}

static void put_y_tick(const frame *self, double y) {
    const double at = y_of(self, y);
    fprintf(self->out,
            "<path class=rule d='M%d %.1fH%d'/><text class=end x=%d y=%.1f>%.*f</text>\n", LEFT, at,
            RIGHT, LEFT - 4, at + 4, decimals_for(y), y);
}

/* These two also settle the range, which until then is that of the figures themselves. */
static void put_linear_axis(frame *self) {
    const double step =
        self->y_high > 0 ? round_number(round_up(self->y_high / (Y_TICKS_MAX - 1))) : 1;
    const int ticks = (int)fmax(1, ceil(self->y_high / step));
    self->y_low = 0;
    self->y_high = ticks * step;
    for (int tick = 0; tick <= ticks; tick++) put_y_tick(self, tick * step);
}

static void put_log_axis(frame *self) {
    const int first = round_up(self->y_low * (1 + 1e-6)) - 1;
    const int last = (int)fmax(round_up(self->y_high), first + 1);
    const int stride =
        last - first <= Y_TICKS_MAX ? 1 : 3 * (1 + (last - first) / (3 * Y_TICKS_MAX + 3));
    self->y_low = log10(round_number(first));
    self->y_high = log10(round_number(last));
    for (int number = first; number <= last; number++) {
        if (number % stride == 0) put_y_tick(self, round_number(number));
    }
}

static json_t *x_name(const frame *self, uint64_t at) {
    char size[XP_UNIT_TEXT_MAX];
    return self->axes->steps ? json_incref(json_array_get(self->axes->steps, at))
                             : json_string(xp_format_size(at, size));
}

static void put_x_tick(const frame *self, uint64_t at) {
    const double x = x_of(self, at);
    fprintf(self->out, "<path class=rule d='M%.1f %dV%d'/><text x=%.1f y=%d>", x, TOP, BOTTOM + 4,
            x, BOTTOM + 17);
    put_new(x_name(self, at), XML, self->out);
    fputs("</text>\n", self->out);
}

static void put_x_axis(const frame *self, uint64_t any) {
    const int first = (int)ceil(self->x_low);
    const int last = (int)fmin(floor(self->x_high), 62);
    const int stride = 1 + (last - first) / X_TICKS_MAX;
    if (first > last) put_x_tick(self, any);
    for (int unit = first; unit <= last; unit += stride)
        put_x_tick(self, self->axes->steps ? (uint64_t)unit : unit < 0 ? 0 : UINT64_C(1) << unit);
}

static void put_titles(const frame *self) {
    fprintf(self->out, "<text x=%d y=%d>", (LEFT + RIGHT) / 2, HEIGHT - 6);
    put_text(self->axes->x_title, XML, self->out);
    fprintf(self->out, "</text><text transform='translate(14 %d) rotate(-90)'>%s</text>\n",
            (TOP + BOTTOM) / 2, self->axes->y_title);
}

/* A band joins neighbours that both have an interval, and a whisker shows each alone. */
static void put_intervals(const frame *self, const plot_line *line) {
    fputs("<path class=band d='", self->out);
    for (const plot_point *b = line->points + 1; b < line->points + line->count; b++) {
        const plot_point *a = b - 1;
        if (!has_interval(self, a) || !has_interval(self, b)) continue;
        fprintf(self->out, "M%.1f %.1fL%.1f %.1fV%.1fL%.1f %.1fZ", x_of(self, a->at),
                y_of(self, a->y.low), x_of(self, b->at), y_of(self, b->y.low),
                y_of(self, b->y.high), x_of(self, a->at), y_of(self, a->y.high));
    }
    fputs("'/><path class=whisker d='", self->out);
    for (const plot_point *a = line->points; a < line->points + line->count; a++) {
        if (!has_interval(self, a)) continue;
        fprintf(self->out, "M%.1f %.1fV%.1f", x_of(self, a->at), y_of(self, a->y.low),
                y_of(self, a->y.high));
    }
    fputs("'/>\n", self->out);
}

static void put_dot(const frame *self, const plot_line *line, const plot_point *point) {
    fprintf(self->out, "<circle cx=%.1f cy=%.1f r=%s><title>", x_of(self, point->at),
            y_of(self, point->y.value), line->count > DOTS_MAX ? "1" : "2.6");
    put_text(line->name, XML, self->out);
    fputs(" at ", self->out);
    put_new(x_name(self, point->at), XML, self->out);
    fputs(": ", self->out);
    put_new(figure_text(point->y, 1), XML, self->out);
    fprintf(self->out, " %s</title></circle>\n", self->axes->y_title);
}

static void put_switch(const frame *self, const plot_point *point) {
    const plot_point *before = point - 1;
    const double left = x_of(self, before->at);
    const double span = x_of(self, point->at) - left;
    const double top = y_of(self, before->y.value);
    /* It keeps clear of the dots. */
    const double share =
        point->change_at
            ? fmin(0.9, fmax(fmin(0.5, 8 / span), (x_of(self, point->change_at) - left) / span))
            : 0.5;
    fprintf(self->out, "<path class=switch d='M%.1f %.1fm0 -5l5 5l-5 5l-5 -5z'><title>",
            left + share * span, top + share * (y_of(self, point->y.value) - top));
    put_text(json_string_value(point->change), XML, self->out);
    fputs("</title></path>\n", self->out);
}

static void put_line(const frame *self, const plot_line *line) {
    fprintf(self->out, "<g class='h%zu d%zu'>", line->hue, line->dash);
    put_intervals(self, line);
    fputs("<path class=line d='", self->out);
    for (size_t i = 0; i < line->count; i++) {
        /* No line crosses a step that was not measured. */
        const bool joined =
            i && (!self->axes->steps || line->points[i].at == line->points[i - 1].at + 1);
        fprintf(self->out, "%c%.1f %.1f", joined ? 'L' : 'M', x_of(self, line->points[i].at),
                y_of(self, line->points[i].y.value));
    }
    fputs("'/>\n", self->out);
    for (size_t i = 0; i < line->count; i++) {
        put_dot(self, line, &line->points[i]);
        if (i && line->points[i].change) put_switch(self, &line->points[i]);
    }
    fputs("</g>\n", self->out);
}

static void put_key(const plot_line *lines, size_t count, FILE *out) {
    fputs("<ul class=key>\n", out);
    for (const plot_line *line = lines; line < lines + count; line++) {
        fprintf(out,
                "<li><svg class='h%zu d%zu' viewBox='0 0 26 10'><path class=line d='M0 5H26'/>"
                "<circle cx=13 cy=5 r=2.6></circle></svg>",
                line->hue, line->dash);
        put_text(line->name, XML, out);
        fprintf(out, " <i>%s</i></li>\n", line->remark);
    }
    fputs("</ul>\n", out);
}

static void put_switch_key(const frame *self, const plot_line *lines, size_t count) {
    json_t *said = json_object();
    for (const plot_line *line = lines; line < lines + count; line++) {
        for (const plot_point *point = line->points + 1; point < line->points + line->count;
             point++) {
            const char *change = json_string_value(point->change);
            if (change) json_object_set(said, change, point->change);
        }
    }
    if (json_object_size(said)) fputs("<ul class='key switches'>", self->out);
    for (void *at = json_object_iter(said); at; at = json_object_iter_next(said, at)) {
        fputs("<li>◇ ", self->out);
        put_text(json_object_iter_key(at), XML, self->out);
        fputs("</li>\n", self->out);
    }
    if (json_object_size(said)) fputs("</ul>\n", self->out);
    json_decref(said);
}

void plot_draw(const plot_axes *axes, const plot_line *lines, size_t count, FILE *out) {
    frame self = frame_around(axes, lines, count, out);
    fprintf(out, "<svg viewBox='0 0 %d %d' role=img aria-label='%s against ", WIDTH, HEIGHT,
            axes->y_title);
    put_text(axes->x_title, XML, out);
    fputs("'>\n", out);
    (axes->linear ? put_linear_axis : put_log_axis)(&self);
    put_x_axis(&self, lines[0].points[0].at);
    put_titles(&self);
    for (size_t i = 0; i < count; i++) {
        self.lone_share = 0.5 + LONE_SPACING * ((double)i - (double)(count - 1) / 2);
        put_line(&self, &lines[i]);
    }
    fputs("</svg>\n", out);
    put_key(lines, count, out);
    put_switch_key(&self, lines, count);
}
