n = int(input())
print(n // 2, n // 2)  # wrong when n is odd
