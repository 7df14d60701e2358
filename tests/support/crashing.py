"""A stripped C program that crashes silently, at sites that a test chooses."""

import subprocess
from pathlib import Path

import pytest

NEEDS_GDB = pytest.mark.needs("gdb", "cc")

_SOURCE = """
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static unsigned words[1 << 18];
static size_t size;
static char *volatile nowhere;
static void (*volatile nothing)(void);
static void padding(void) { PADDING }
static int has(const char *text) { return memmem(words, 4 * size, text, strlen(text)) != NULL; }
static int op(unsigned opcode) {
  for (size_t at = 5; at < size; at += words[at] >> 16)
    if ((words[at] & 0xFFFF) == opcode) return 1;
  return 0;
}
static void *first(void *unused) { *nowhere = 1; return unused; }
static void *second(void *unused) { *nowhere = 2; return unused; }
static void on_thread(void *(*function)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  pthread_join(thread, NULL);
}
static int pong(int n);
static int ping(int n) { return pong(n + 1) + 1; }
static int pong(int n) { return ping(n + 1) + 1; }
static void overflow(int used) { char array[used]; array[0] = ping(0); }
static void raise_again(int number) { signal(number, SIG_DFL); raise(number); }
static void quit(int number) { _exit(128 + number); }
int main(int count, char **arguments) {
  size = fread(words, 4, 1 << 18, fopen(arguments[1], "rb"));
  FILE *runs = fopen("runs", "a");
  fputs("run\\n", runs);
  fclose(runs);
  BODY
  return 0;
}
"""


def build_tool(body, name="tool", padding=0):
    """`./tool MODULE` adds a line to the file `runs`, and runs `body`. `padding` moves its code."""
    source = _SOURCE.replace("BODY", body).replace("PADDING", "size++;" * padding)
    command = ["cc", "-O0", "-s", "-pthread", "-x", "c", "-", "-o", Path(name).absolute()]
    subprocess.run(command, input=source, text=True, check=True)
