/** Prints the fare for 10 km at a given age. docs/tutorial.md finds its bug. */
public class Fare {
    static int fare(int age, int km) {
        int rate = 0;
        if (age < 18) rate = 1;
        if (age > 18) rate = 2;
        int price = rate * km;
        return price;
    }

    public static void main(String[] args) {
        System.out.println(fare(Integer.parseInt(args[0]), 10));
    }
}
