#include "roots.h"

#include <math.h>

#define MOST_FINE_STEPS 64

typedef struct {
    double real, imaginary;
} root;

/* The angle is reduced to an eighth of a turn in integers, so that it loses nothing. */
static root root_at(int64_t step, int64_t circle, bool extended) {
    int64_t quarters = (4 * step + circle / 2) / circle;
    long double angle = M_PI_2l * (4 * step - quarters * circle) / circle;
    double c = extended ? (double)cosl(angle) : cos((double)angle);
    double s = extended ? (double)sinl(angle) : sin((double)angle);
    return (root[]){{c, s}, {-s, c}, {-c, -s}, {s, -c}}[quarters % 4];
}

static void put(nd_tile column, int64_t row, root value) {
    void *to = nd_element(column, row, 0);
    if (column.dtype == ND_C128)
        *(root *)to = value;
    else
        ((float *)to)[0] = (float)value.real, ((float *)to)[1] = (float)value.imaginary;
}

/* Each is the product of a coarse step and a fine one, which saves nearly all of the sines. */
void nd_fill_powers(nd_tile column, int64_t step, int64_t circle) {
    root fine[MOST_FINE_STEPS];
    int64_t steps = nd_min(MOST_FINE_STEPS, (int64_t)sqrt((double)column.rows));
    for (int64_t k = 0; k < steps; k++) fine[k] = root_at(k * step, circle, false);
    for (int64_t first = 0; first < column.rows; first += steps) {
        root a = root_at(first * step, circle, false);
        for (int64_t k = 0; k < nd_min(steps, column.rows - first); k++) {
            root b = fine[k];
            put(column, first + k,
                (root){a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real});
        }
    }
}

void nd_fill_circle(nd_tile column) {
    for (int64_t k = 0; k < column.rows; k++) put(column, k, root_at(k, column.rows, true));
}
