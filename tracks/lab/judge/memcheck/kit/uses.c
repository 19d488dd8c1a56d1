/* MSan cannot see libc use a value. Built with MSan, these wrappers use the
   arguments that libc would, so that valgrind and MSan object to the same calls. */
#define _GNU_SOURCE
#include <printf.h>
#include <sanitizer/msan_interface.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define USE(type, value) do { type copy = (value); __msan_check_mem_is_initialized(&copy, sizeof copy); } while (0)

/* MSan's strlen checks every byte up to the terminator. */
static void use_string(const char *text) {
    if (text)
        USE(size_t, strlen(text));
}

/* A string that is printed with a precision need not be terminated. */
static int bounds_a_string(const char *format) {
    while ((format = strchr(format, '.'))) {
        format += 1 + strspn(format + 1, "0123456789*$");
        if (*format == 's')
            return 1;
    }
    return 0;
}

static void use_arguments(const char *format, va_list args) {
    int types[64] = {0};
    size_t count = parse_printf_format(format, 64, types);
    for (size_t i = 0; i < count && i < 64; i++) {
        if (types[i] == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE))
            (void)va_arg(args, long double);
        else if ((types[i] & ~PA_FLAG_MASK) == PA_DOUBLE)
            USE(double, va_arg(args, double));
        else if (types[i] == PA_STRING && !bounds_a_string(format) && !strstr(format, "%ls"))
            use_string(va_arg(args, const char *));
        else if (types[i] & (PA_FLAG_LONG | PA_FLAG_LONG_LONG | PA_FLAG_PTR) || types[i] == PA_STRING || types[i] == PA_POINTER)
            USE(long, va_arg(args, long));
        else
            USE(int, va_arg(args, int));
    }
}

#define PRINTER(name, parameters, ...)       \
    int __wrap_##name parameters {           \
        va_list args;                        \
        va_start(args, format);              \
        use_arguments(format, args);         \
        va_end(args);                        \
        va_start(args, format);              \
        int n = v##name(__VA_ARGS__, args);  \
        va_end(args);                        \
        return n;                            \
    }
PRINTER(printf, (const char *format, ...), format)
PRINTER(fprintf, (FILE *out, const char *format, ...), out, format)
PRINTER(sprintf, (char *out, const char *format, ...), out, format)
PRINTER(snprintf, (char *out, size_t size, const char *format, ...), out, size, format)

int __real_fputc(int, FILE *);
int __wrap_fputc(int c, FILE *out) { USE(char, c); return __real_fputc(c, out); }
int __wrap_putc(int c, FILE *out) { return __wrap_fputc(c, out); }
int __wrap_putchar(int c) { return __wrap_fputc(c, stdout); }

char *__real_strcpy(char *, const char *), *__real_strcat(char *, const char *);
char *__wrap_strcpy(char *to, const char *from) { use_string(from); return __real_strcpy(to, from); }
char *__wrap_strcat(char *to, const char *from) { use_string(to); use_string(from); return __real_strcat(to, from); }
