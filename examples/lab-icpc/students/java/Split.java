import java.util.Scanner;

public class Split {
    public static void main(String[] args) {
        int n = new Scanner(System.in).nextInt();
        System.out.println((n - 1) + " 1");
    }
}
