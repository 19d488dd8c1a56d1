def add(a: int, b: int) -> int:
    return a + b


if __name__ == "__main__":
    first, second = input().split()
    print(add(int(first), int(second)))
