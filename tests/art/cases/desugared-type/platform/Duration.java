package j$.time;

/** A stand-in for the class of the desugared library. */
public class Duration {}
